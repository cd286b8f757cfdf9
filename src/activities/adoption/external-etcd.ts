import { isLoopback } from '../../distributions/host/urls.js';
import { RefloatError } from '../../model/errors.js';
import type { MemberSettings } from '../../model/member.js';
import type { Host } from '../../model/resources.js';
import { besideOf, type NodeSearch, type NodeSurveyor } from './node-search.js';
import { distinct, surveyCluster, type Survey } from './survey.js';

export interface ExternalEtcd extends Survey {
  members: (Survey['members'][number] & { machine?: string })[];
}

/** Surveys the etcd that the API servers name, and that `given` may be hosts of, as a standalone one is surveyed. */
export async function surveyExternalEtcd(
  search: NodeSearch,
  given: Host[],
  surveyor: NodeSurveyor,
): Promise<ExternalEtcd> {
  const hostAt = (address: string): Host =>
    search.visitFor({ name: address, addresses: [address] })?.host ?? besideOf(search.sighted[0]!.host, address);
  const named = search.sighted.flatMap(({ host, seen }) =>
    (seen.externalEtcd ?? []).map((address) => (isLoopback(address) ? host : hostAt(address))),
  );
  const leads = distinct([...given, ...named], (a, b) => a.spec.address === b.spec.address).filter(
    (host) => !given.includes(host),
  );

  const machines = new Map<MemberSettings | undefined, string>();
  const look = async (host: Host): ReturnType<NodeSurveyor['lookAtEtcd']> => {
    const seen = await surveyor.lookAtEtcd(host);
    machines.set(seen.settings, seen.machine);
    return seen;
  };
  try {
    const survey = await surveyCluster(given, { prepare: (hosts) => surveyor.prepare(hosts), look }, leads);
    return { ...survey, members: survey.members.map((one) => ({ ...one, machine: machines.get(one.settings) })) };
  } catch (error) {
    // These hosts may need another login, which the operator can then write in.
    if (!(error instanceof RefloatError) || machines.size > 0 || given.length > 0) throw error;
    return { members: leads.map((host) => ({ host, roles: ['etcd'] })), source: 'files', warnings: error.findings };
  }
}
