import { provisioning, retirement } from '../../../distributions/etcd/build/steps.js';
import { isBuilt, type Fit } from '../../../model/build/setup.js';
import { RefloatError } from '../../../model/errors.js';
import { peerOf, samePeer, type Member, type Peer } from '../../../model/survey.js';
import { allOf } from '../../engine/failures.js';
import type { Tenure } from './tenure.js';

/** Discovery must find what was written, or no later command would. */
function requireAsWritten(member: Member, { blueprint }: Required<Fit>): Member {
  const { host, settings } = member;
  if (isBuilt(settings) && settings.dataDir === blueprint.dataDir && samePeer(peerOf(member), blueprint)) return member;
  throw new RefloatError({
    code: 'SETTINGS_NOT_TAKEN',
    host,
    message: `Other files override the settings that were written. etcd would read ${settings.sources.join(', ')}.`,
    remedy: `Remove the drop-ins of ${blueprint.unit} that an earlier etcd left there.`,
  });
}

/** Gives hosts their programs, unit and certificates, and starts nothing. `holders` are members to take the CA from. */
export async function installBuilt(
  tenure: Tenure,
  fits: Required<Fit>[],
  peers: Peer[],
  holders: Member[],
): Promise<Member[]> {
  const { operation, held } = tenure;
  const hosts = fits.map(({ host }) => host);
  await operation.step('issue certificates', { host: hosts.length === 1 ? hosts[0] : undefined }).furnishMembers({
    cluster: tenure.scene.cluster,
    recipients: fits.map((fit) => ({ ...held.planner(fit.host).numbered(), fit })),
    peers,
    holders: holders.map(({ host, settings }) => ({ host: operation.seat(host).host, settings })),
  });
  await allOf(fits.map((fit) => held.planner(fit.host).apply(provisioning.install(tenure.work(fit), fit.blueprint))));
  await tenure.look({ hosts, inspect: hosts, reconnectMs: operation.timeouts.reconnect });
  return fits.map((fit) => requireAsWritten(tenure.member(fit.host), fit));
}

/** Frees a host whose member has no seat. */
export async function clear(
  tenure: Tenure,
  member: Member,
  slot: string,
  options?: { keepsCaKey: boolean },
): Promise<void> {
  await tenure.held.planner(member.host).apply(retirement(member, slot, options));
  tenure.noteSetAside(member, slot);
}
