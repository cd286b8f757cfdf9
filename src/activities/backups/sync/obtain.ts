import { mkdir } from 'node:fs/promises';
import { RefloatError } from '../../../model/errors.js';
import type { HostSnapshot } from '../../../model/host-snapshot.js';
import type { SnapshotSource } from '../../../model/source.js';
import { refuseIfTooLarge, relabelled } from '../../snapshots/errors.js';
import type { Transfer } from '../../snapshots/transfer.js';
import type { SshPool } from '../../ssh/pool.js';
import type { LocatedSnapshot } from '../../store/locate.js';
import type { SnapshotStore } from '../../store/store.js';
import { verified, verifySnapshot } from '../../store/verify.js';
import { fetchFile } from '../fetch.js';
import { chooseSnapshot, type Choice, type Servers } from './choose.js';
import { locateLocally } from './locally.js';

export type Obtained = Omit<SnapshotSource, 'kind' | 'storeRevision'>;

export interface Wanted {
  store?: SnapshotStore;
  servers: Servers;
  wanted: string;
  /** Called before a snapshot that is not on a host is read. */
  onChosen?: (located: LocatedSnapshot) => Promise<void>;
}

type Options = { allowDbFile?: boolean } & Transfer;

async function fromHost(
  pool: SshPool,
  { hosts }: Servers,
  snapshot: HostSnapshot,
  scratchDir: string,
  options: Options,
): Promise<Obtained> {
  const { name, createdAt, host = '', path = '', size = 0 } = snapshot;
  const label = `${path} on ${host}`;
  refuseIfTooLarge(label, size);
  await mkdir(scratchDir, { recursive: true, mode: 0o700 });
  const shell = pool.shell(hosts.find(({ metadata }) => metadata.name === host)!);
  const copy = await fetchFile(shell, path, scratchDir, {
    signal: options.signal,
    onProgress: ({ bytes }) => options.onProgress?.({ bytes, total: Math.max(bytes, size) }),
  });
  const { facts } = await verifySnapshot({ name, path: copy }, scratchDir, options).catch((error: unknown) => {
    throw relabelled(error, copy, label);
  });
  return { name, path: copy, facts, holder: { host, path, createdAt } };
}

/** Finds a snapshot wherever it is, and verifies it. Copies go into `scratchDir`, which the caller removes. */
export async function obtainSnapshot(
  pool: SshPool,
  { store, servers, wanted, onChosen }: Wanted,
  scratchDir: string,
  options: Options,
): Promise<Obtained> {
  const local = await locateLocally(store, servers.layout, wanted);
  const choice: Choice = local ? { snapshot: local, warnings: [] } : await chooseSnapshot(pool, store, servers, wanted);
  const { snapshot, warnings, ifDamaged } = choice;
  try {
    if ('where' in snapshot) return { ...(await fromHost(pool, servers, snapshot, scratchDir, options)), warnings };
    await onChosen?.(snapshot);
    return await verified({ ...snapshot, warnings: [...warnings, ...(snapshot.warnings ?? [])] }, scratchDir, options);
  } catch (error) {
    if (!ifDamaged || !(error instanceof RefloatError) || error.transient) throw error;
    throw new RefloatError([...error.findings, ifDamaged]);
  }
}
