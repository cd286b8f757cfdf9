// A tenant's account in an EtcdCluster.
import { COMPACTION_KEY } from '../../model/contents/items.js';
import { RefloatError } from '../../model/errors.js';
import { etcdUserOf, TENANTS_PREFIX, tenantPrefixOf, type HostedRecord, type Site } from '../../model/hosted/record.js';
import type { Target } from '../../model/resources.js';
import type { LiveCluster } from '../../model/survey.js';
import { endpointsOf } from '../certificates/credentials.js';
import { REQUEST_MS, SCAN_MS, type MemberConnection } from '../etcd/connection.js';
import { hasCode } from '../etcd/failures.js';
import { clientTls } from '../etcd/tls.js';
import type { SshPool } from '../ssh/pool.js';
import { rangeOf } from './keys.js';
import { liveEtcd, memberOf, tenantClient } from './reach.js';

export interface Account {
  site: Site;
  record: HostedRecord;
  etcd: Target;
}

type Request = Parameters<MemberConnection['call']>[1];

/** A member that is down is among them, or the API servers would restart for every reboot. */
export async function clientUrlsOf(connection: MemberConnection): Promise<string[]> {
  const call = { action: 'list its members', deadlineMs: REQUEST_MS };
  const { members } = await connection.call(call, ({ cluster }, options) => cluster.memberList({}, options));
  return endpointsOf(members.filter(({ isLearner }) => !isLearner).map(({ clientURLs }) => clientURLs));
}

/** What is already so is no failure. */
function settle(root: MemberConnection, action: string, request: Request): Promise<unknown> {
  return root.call({ action, deadlineMs: REQUEST_MS }, (etcd, options) =>
    request(etcd, options).catch((error: Error) =>
      /already exists|name not found/.test(error.message) ? undefined : Promise.reject(error),
    ),
  );
}

async function addUser(root: MemberConnection, name: string): Promise<void> {
  await settle(root, `add the role ${name}`, ({ auth }, options) => auth.roleAdd({ name }, options));
  await settle(root, `add the user ${name}`, ({ auth }, options) =>
    auth.userAdd({ name, options: { no_password: true } }, options),
  );
  await settle(root, `give ${name} its role`, ({ auth }, options) =>
    auth.userGrantRole({ user: name, role: name }, options),
  );
}

function mayRead(tenant: MemberConnection, prefix: string): Promise<boolean> {
  const reading = tenant.call({ action: 'count keys', deadlineMs: REQUEST_MS }, ({ kv }, options) =>
    kv.range({ key: Buffer.from(prefix), count_only: true }, options),
  );
  return reading.then(
    () => true,
    (error: Error) => (hasCode(error, 'ETCD_AUTH_FAILED') ? false : Promise.reject(error)),
  );
}

function notShareable(etcd: Target, fault: string): RefloatError {
  return new RefloatError({
    code: 'ETCD_NOT_SHAREABLE',
    message: `${etcd.name} has authentication off, and ${fault}.`,
    remedy:
      'Give hosted clusters an EtcdCluster of their own. Or give each of its clients a user, and run `etcdctl auth enable`.',
  });
}

/** No tenant compacts, and their lease renewals alone would fill it. */
function requireCompaction({ name }: Target, { serving }: LiveCluster): void {
  if (serving.every(({ settings }) => settings.compactsItself)) return;
  const remedy = 'Add auto-compaction-retention: 10m to its extraArgs.';
  throw new RefloatError({
    code: 'ETCD_NOT_SHAREABLE',
    message: `${name} never compacts its history, so it would fill up.`,
    remedy,
  });
}

/** Turning it on shuts out every client that has no user, so that is done only where there can be none. */
async function turnOnAuthentication(
  pool: SshPool,
  root: MemberConnection,
  etcd: Target,
  { serving: [member] }: LiveCluster,
): Promise<void> {
  const count = (range: object): Promise<number> =>
    root.call({ action: 'count keys', deadlineMs: SCAN_MS }, async ({ kv }, options) =>
      Number((await kv.range({ ...range, count_only: true }, options)).count),
    );
  const tenants = rangeOf(TENANTS_PREFIX);
  const others =
    (await count({ key: Buffer.of(0), range_end: tenants.key })) +
    (await count({ key: tenants.range_end, range_end: Buffer.of(0) }));
  if (others > 0) throw notShareable(etcd, 'holds the keys of other clients, which turning it on would shut out');
  const host = etcd.hosts.find(({ metadata }) => metadata.name === member.host)!;
  const { commonName } = await clientTls(pool.shell(host), member.settings.client, etcd.client);
  if (commonName !== 'root')
    throw notShareable(etcd, `Refloat's own certificate for it names ${commonName ?? 'nobody'}, not root`);
  await addUser(root, 'root');
  await settle(root, 'turn on authentication', ({ auth }, options) => auth.authEnable(options));
}

/** Ends only once the tenant is seen to reach its own keys, and no others. Gives the members' URLs. */
export async function openAccount(pool: SshPool, { site, record, etcd }: Account): Promise<string[]> {
  const live = await liveEtcd(pool, etcd);
  const [root, tenant] = [memberOf(pool, etcd, live, etcd.client), memberOf(pool, etcd, live, tenantClient(site))];
  const [name, prefix] = [etcdUserOf(record), tenantPrefixOf(site, record)];
  const isConfined = async (): Promise<boolean> =>
    (await mayRead(tenant, prefix)) && !(await mayRead(tenant, TENANTS_PREFIX));
  try {
    if (await isConfined()) return await clientUrlsOf(tenant);
    requireCompaction(etcd, live);
    if (await mayRead(tenant, TENANTS_PREFIX)) await turnOnAuthentication(pool, root, etcd, live);
    await addUser(root, name);
    for (const perm of [
      { permType: 'Readwrite', ...rangeOf(prefix) },
      // API servers read it to learn of compactions. It tells nothing of any tenant.
      { permType: 'Read', key: Buffer.from(COMPACTION_KEY), range_end: Buffer.alloc(0) },
    ] as const)
      await settle(root, `give ${name} its keys`, ({ auth }, options) =>
        auth.roleGrantPermission({ name, perm }, options),
      );
    if (await isConfined()) return await clientUrlsOf(tenant);
    const message = `In ${etcd.name}, the user ${name} is not kept to ${prefix}.`;
    throw new RefloatError({
      code: 'ETCD_NOT_SHAREABLE',
      message,
      remedy: 'Take its other roles away, and see that client-cert-auth is on.',
    });
  } finally {
    await Promise.all([root.close(), tenant.close()]);
  }
}

/** The user goes first, so that nothing writes once the keys are gone. */
export async function closeAccount(pool: SshPool, { site, record, etcd }: Account): Promise<void> {
  const root = memberOf(pool, etcd, await liveEtcd(pool, etcd), etcd.client);
  const name = etcdUserOf(record);
  try {
    await settle(root, `delete the user ${name}`, ({ auth }, options) => auth.userDelete({ name }, options));
    await settle(root, `delete the role ${name}`, ({ auth }, options) => auth.roleDelete({ role: name }, options));
    await root.call({ action: `delete the keys of ${site.name}`, deadlineMs: SCAN_MS }, ({ kv }, options) =>
      kv.deleteRange(rangeOf(tenantPrefixOf(site, record)), options),
    );
  } finally {
    await root.close();
  }
}
