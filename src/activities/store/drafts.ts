import { createHash, randomBytes } from 'node:crypto';
import { readdir, rename, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { snapshotNameFault } from '../../model/snapshot.js';
import { systemCode } from '../snapshots/errors.js';
import { ifPresent, look, syncFolder } from './files.js';
import { DATA_SUFFIX, MANIFEST_SUFFIX } from './layout.js';
import { readManifest } from './manifests.js';

const MACHINE = createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
const DRAFT_FILE = /^\.refloat-(([0-9a-f]{8})-([0-9]+)-[0-9a-f]{12})\.(?:db|json)\.part$/;
/** A save that is alive writes all the time. */
const ABANDONED_AFTER_MS = 3_600_000;

/** The hidden files of a snapshot that is not yet published. Their names say which process writes them. */
export class Draft {
  readonly dataPath: string;
  readonly manifestPath: string;

  constructor(
    private readonly folder: string,
    id = `${MACHINE}-${process.pid}-${randomBytes(6).toString('hex')}`,
  ) {
    this.dataPath = join(folder, `.refloat-${id}${DATA_SUFFIX}.part`);
    this.manifestPath = join(folder, `.refloat-${id}${MANIFEST_SUFFIX}.part`);
  }

  /** The last step of publishing. The manifest is gone if `recover` in another process has just taken that step. */
  async publishManifest(name: string): Promise<void> {
    const target = join(this.folder, name + MANIFEST_SUFFIX);
    await rename(this.manifestPath, target).catch(async (error: unknown) => {
      if (!(await look(target))) throw error;
    });
    await syncFolder(this.folder);
  }

  /** Publishes the manifest if this draft's data has its final name, as after a crash between the two steps. */
  async recover(): Promise<void> {
    const { manifest } = (await readManifest(this.manifestPath)) ?? {};
    if (!manifest || snapshotNameFault(manifest.name) !== undefined) return;
    const base = join(this.folder, manifest.name);
    const [own, published] = [await look(this.dataPath), await look(base + DATA_SUFFIX)];
    const isOwn = own ? own.ino === published?.ino : manifest.size === published?.size;
    if (isOwn && !(await look(base + MANIFEST_SUFFIX))) await this.publishManifest(manifest.name);
  }

  /** The manifest goes first: without its data it would look as if that had been renamed. */
  async discard(): Promise<void> {
    await rm(this.manifestPath, { force: true });
    await rm(this.dataPath, { force: true });
  }

  async isIdle(): Promise<boolean> {
    const files = await Promise.all([look(this.dataPath), look(this.manifestPath)]);
    return files.every((file) => !file || Date.now() - file.mtimeMs > ABANDONED_AFTER_MS);
  }
}

/** Completes what a crash left half published. With `sweep`, also removes the drafts of saves that have died. */
export async function tidyDrafts(folder: string, { sweep }: { sweep: boolean }): Promise<void> {
  for (const file of (await ifPresent(readdir(folder))) ?? []) {
    const [, id, machine, pid] = DRAFT_FILE.exec(file) ?? [];
    if (id === undefined) continue;
    const draft = new Draft(folder, id);
    try {
      await draft.recover();
      if (sweep && ((machine === MACHINE && hasEnded(Number(pid))) || (await draft.isIdle()))) await draft.discard();
    } catch {
      // A store that cannot be written to must still be readable.
    }
  }
}

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}
