import { mkdir } from 'node:fs/promises';
import { RefloatError } from '../../../model/errors.js';
import type { SnapshotSource } from '../../../model/source.js';
import { refuseIfTooLarge } from '../../snapshots/errors.js';
import type { Transfer } from '../../snapshots/transfer.js';
import type { SshPool } from '../../ssh/pool.js';
import type { SnapshotStore } from '../../store/store.js';
import { verified, verifySnapshot } from '../../store/verify.js';
import { fetchFile } from '../fetch.js';
import { chooseSnapshot, type Servers } from './choose.js';
import { locateLocally } from './locally.js';

export type Obtained = Omit<SnapshotSource, 'kind' | 'storeRevision'>;

/** Finds a snapshot wherever it is, and verifies it. One on a host is copied into `scratchDir`, which the caller removes. */
export async function obtainSnapshot(
  pool: SshPool,
  { store, servers, wanted }: { store?: SnapshotStore; servers: Servers; wanted: string },
  scratchDir: string,
  options: { allowDbFile?: boolean } & Transfer,
): Promise<Obtained> {
  const local = await locateLocally(store, servers.layout, wanted);
  if (local) return verified(local, scratchDir, options);

  const { snapshot, warnings, ifDamaged } = await chooseSnapshot(pool, store, servers, wanted);
  if (!('where' in snapshot)) {
    return verified({ ...snapshot, warnings: [...warnings, ...(snapshot.warnings ?? [])] }, scratchDir, options);
  }

  const { name, createdAt, host = '', path = '', size = 0 } = snapshot;
  const label = `${path} on ${host}`;
  refuseIfTooLarge(label, size);
  await mkdir(scratchDir, { recursive: true, mode: 0o700 });
  const shell = pool.shell(servers.hosts.find(({ metadata }) => metadata.name === host)!);
  const copy = await fetchFile(shell, path, scratchDir, {
    signal: options.signal,
    onProgress: ({ bytes }) => options.onProgress?.({ bytes, total: Math.max(bytes, size) }),
  });

  const { facts } = await verifySnapshot({ name, path: copy }, scratchDir, options).catch((error: unknown) => {
    if (!(error instanceof RefloatError)) throw error;
    // The copy's path would mean nothing to the operator.
    const findings = error.findings.map((one) => ({ ...one, message: one.message.split(copy).join(label) }));
    throw new RefloatError([...findings, ...(ifDamaged ? [ifDamaged] : [])]);
  });
  return { name, path: copy, facts, warnings, holder: { host, path, createdAt } };
}
