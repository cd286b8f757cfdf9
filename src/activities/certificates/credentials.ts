import { clientAuthorityFile } from '../../distributions/etcd/leaves.js';
import { isWildcard, parseUrl } from '../../distributions/host/urls.js';
import { authorityEnded } from '../../model/certificates/reissue.js';
import { checkOneCluster } from '../../model/checks/membership.js';
import { RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import { membersOnly, nameOf, type PooledTarget } from '../../model/spares.js';
import { chooseRecord, isLeftOut, liveClusters, type Member } from '../../model/survey.js';
import { toMilliseconds } from '../../model/units.js';
import { readHostFiles } from '../etcd/certificates.js';
import { MemberConnection, REQUEST_MS } from '../etcd/connection.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { parseCertificates, validityOf } from '../local/pem.js';
import { resolveReference } from '../local/references.js';
import type { KeyPair } from '../pki/authority.js';
import { signerOf, type KeyHolder } from '../pki/find-authority.js';
import { isIssuedBy } from '../pki/matching.js';
import { SshPool } from '../ssh/pool.js';
import { authoritiesOf, endOf } from './leaves.js';

export interface WantedClient {
  commonName: string;
  lifetime: string;
}

export interface ClientCredentials {
  endpoints: string[];
  /** What to trust, as PEM. */
  ca?: string;
  /** Absent where etcd asks for no certificate. It holds a key. */
  client?: KeyPair & { notAfter: string; endsWithAuthority: boolean };
  /** Hosts that could not be looked at. */
  passedOver: Finding[];
}

/** A member that advertises its address and localhost too is reached by its address. */
export function endpointsOf(advertised: string[][]): string[] {
  const isLocal = (url: string): boolean => {
    const host = parseUrl(url)?.host ?? '';
    return isWildcard(host) || ['localhost', '127.0.0.1', '::1'].includes(host);
  };
  const urls = advertised.flatMap((own) => (own.every(isLocal) ? own : own.filter((url) => !isLocal(url))));
  return [...new Set(urls)].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** A member that serves also knows of the voters whose hosts are out of reach. */
async function askForVoters(
  pool: SshPool,
  { client }: PooledTarget,
  { host, settings }: KeyHolder,
): Promise<string[][]> {
  const connection = new MemberConnection(pool.shell(host), settings.client, client);
  try {
    const call = { action: 'list its members', deadlineMs: REQUEST_MS, anonymous: true };
    const { members } = await connection.call(call, (etcd, options) => etcd.cluster.memberList({}, options));
    return members.filter(({ isLearner }) => !isLearner).map(({ clientURLs }) => clientURLs);
  } finally {
    await connection.close();
  }
}

/** The text of one file on each member that has such a file. */
function readOnEach(
  pool: SshPool,
  members: KeyHolder[],
  fileOf: (one: KeyHolder) => string | undefined,
): Promise<string[]> {
  return Promise.all(
    members.flatMap((member) => {
      const file = fileOf(member);
      return file ? readHostFiles(pool.shell(member.host), [file]).then((texts) => texts.get(file) ?? '') : [];
    }),
  );
}

async function serverTrust(pool: SshPool, { client }: PooledTarget, members: KeyHolder[]): Promise<string | undefined> {
  const texts = client?.ca
    ? [await resolveReference(client.ca, 'spec.client.ca')]
    : await readOnEach(pool, members, ({ settings }) => settings.client.tls?.caFile ?? clientAuthorityFile(settings));
  // Parsed and written again, since a CA's file may hold its key too.
  return [...new Set(texts.flatMap(parseCertificates).map(String))].join('') || undefined;
}

async function issueClient(
  pool: SshPool,
  { cluster }: PooledTarget,
  members: KeyHolder[],
  { commonName, lifetime }: WantedClient,
): Promise<ClientCredentials['client']> {
  const trusts = await readOnEach(pool, members, ({ settings }) => clientAuthorityFile(settings));
  if (trusts.length === 0) return undefined;
  const isListed = (cert: string, trust: string): boolean => parseCertificates(trust).map(String).includes(cert);
  const accepted = (await authoritiesOf(pool, { cluster, members })).filter(({ cert }) =>
    trusts.every((trust) => isListed(cert, trust) || isIssuedBy(cert, trust)),
  );
  const what = "etcd's client certificates";
  const authority = signerOf(accepted, what, '', accepted[0]?.cert);
  const ends = [endOf(authority), ...trusts.map((trust) => Date.parse(validityOf('', trust)?.notAfter ?? ''))];
  const end = Math.min(...ends);
  if (end <= Date.now()) throw new RefloatError(authorityEnded(`behind ${what}`, new Date(end).toISOString()));

  const { issue } = await import('../pki/authority.js');
  const wantedMs = toMilliseconds(lifetime);
  const days = Math.min(wantedMs, end - Date.now()) / toMilliseconds('1d');
  const names = members.flatMap(({ settings }) => settings.flags['client-cert-allowed-hostname']?.split(',')[0] || []);
  const { cert, key } = await issue(authority, { commonName, names, usages: ['client'], days });
  const chain = trusts.every((trust) => isIssuedBy(cert, trust)) ? '' : authority.cert;
  const notAfter = new Date(endOf({ cert })).toISOString();
  return { cert: cert + chain, key, notAfter, endsWithAuthority: end < Date.now() + wantedMs };
}

/** Changes nothing on any host, and needs no running etcd. */
export async function clientCredentials(target: PooledTarget, wanted: WantedClient): Promise<ClientCredentials> {
  const pool = new SshPool();
  try {
    const survey = await surveyHosts(pool, surveyOf(target));
    const record = chooseRecord(survey.members, undefined);
    const [live] = liveClusters(survey.members, record);
    const members = survey.members.filter((one) => live?.serving.includes(one) || !isLeftOut(one, record));
    if (members.length === 0) {
      refuseIfAny(survey.failures);
      const remedy = 'Run `refloat status`, or build the cluster with `refloat apply`.';
      throw new RefloatError({ code: 'NO_HOSTS_LEFT', message: `No host runs a member of ${target.name}.`, remedy });
    }
    refuseIfAny(checkOneCluster({ target, members, apiOnly: [], without: [], record }));

    const { hosts } = membersOnly(target, survey);
    const holderOf = ({ host, settings }: Member): KeyHolder => ({
      host: hosts.find((one) => nameOf(one) === host)!,
      settings,
    });
    const listed = live && (await askForVoters(pool, target, holderOf(live.serving[0])).catch(() => undefined));
    const voters = members.filter(({ status }) => !status?.isLearner);
    const endpoints = endpointsOf(listed ?? voters.map(({ settings }) => settings.clientUrls));
    const passedOver = survey.failures;
    if (!endpoints.some((url) => url.startsWith('https:'))) return { endpoints, passedOver };

    const holders = members.map(holderOf);
    const client = await issueClient(pool, target, holders, wanted);
    return { endpoints, ca: await serverTrust(pool, target, holders), client, passedOver };
  } finally {
    await pool.close();
  }
}
