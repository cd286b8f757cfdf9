import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { messageOf, RefloatError, type Finding } from '../../model/errors.js';
import { checkSnapshotName, snapshotNameFault, type Manifest, type SnapshotFacts } from '../../model/snapshot.js';
import { Digester } from '../snapshots/digest.js';
import { isDiskFull, systemCode } from '../snapshots/errors.js';
import { inspectSnapshot } from '../snapshots/inspect.js';
import { PartFile } from '../snapshots/part-file.js';
import type { Transfer } from '../snapshots/transfer.js';
import { Draft, tidyDrafts } from './drafts.js';
import { claimName, ifPresent, look, syncFolder, writeSynced } from './files.js';
import { clusterFolder, DATA_SUFFIX, MANIFEST_SUFFIX, RECORD_FILE } from './layout.js';
import { readManifest } from './manifests.js';

/** A snapshot in the store. It can be used by name only if it has no `problem`. */
export interface StoreEntry {
  name: string;
  /** When it was taken, in milliseconds. With no readable manifest, when its data was last written. */
  time: number;
  manifest?: Manifest;
  problem?: Finding;
}

/** One cluster's snapshots in a folder: each is NAME.db, and exists once NAME.json lies beside it. */
export class FolderStore {
  readonly folder: string;

  constructor(storePath: string, clusterName: string) {
    this.folder = resolve(storePath, clusterFolder(clusterName));
  }

  pathOf(name: string): string {
    checkSnapshotName(name);
    return join(this.folder, name + DATA_SUFFIX);
  }

  manifestPathOf(name: string): string {
    checkSnapshotName(name);
    return join(this.folder, name + MANIFEST_SUFFIX);
  }

  /** Checks what `write` produces and makes it a snapshot. `write` may end its stream or leave that to the store. */
  async publish(
    name: string,
    write: (into: Writable) => Promise<void>,
    describe: (facts: SnapshotFacts) => Manifest,
    transfer: Transfer = {},
  ): Promise<Manifest> {
    const dataPath = this.pathOf(name);
    await this.guarded('written', async () => {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await tidyDrafts(this.folder, { sweep: true });
      if ((await look(dataPath)) || (await look(this.manifestPathOf(name)))) throw this.exists(name);
    });

    const draft = new Draft(this.folder);
    try {
      const facts = await this.receive(draft, `The new snapshot ${JSON.stringify(name)}`, write, transfer);
      const manifest = { ...describe(facts), name };
      transfer.signal?.throwIfAborted();
      await this.guarded('written', () => this.commit(draft, manifest));
      return manifest;
    } finally {
      await draft.discard().catch(() => undefined);
    }
  }

  /** Undefined when there is no such snapshot. One that cannot be used is an error. */
  async find(name: string): Promise<Manifest | undefined> {
    const { manifest, problem } = (await this.entry(name)) ?? {};
    if (problem) throw new RefloatError(problem);
    return manifest;
  }

  async list(): Promise<{ snapshots: Manifest[]; problems: Finding[] }> {
    const entries = await this.entries();
    return {
      snapshots: entries.flatMap(({ manifest, problem }) => (manifest && !problem ? manifest : [])),
      problems: entries.flatMap(({ problem }) => problem ?? []),
    };
  }

  entry(name: string): Promise<StoreEntry | undefined> {
    return this.guarded('read', async () => {
      await tidyDrafts(this.folder, { sweep: false });
      return this.readEntry(name);
    });
  }

  /** Newest first, the damaged ones among them. */
  entries(): Promise<StoreEntry[]> {
    return this.guarded('read', async () => {
      await tidyDrafts(this.folder, { sweep: false });
      const entries: StoreEntry[] = [];
      for (const file of (await ifPresent(readdir(this.folder))) ?? []) {
        const name = file.slice(0, -MANIFEST_SUFFIX.length);
        if (!file.endsWith(MANIFEST_SUFFIX) || snapshotNameFault(name) !== undefined) continue;
        const entry = await this.readEntry(name);
        if (entry) entries.push(entry);
      }
      return entries.sort((a, b) => b.time - a.time || (a.name < b.name ? 1 : -1));
    });
  }

  /** Removes a snapshot, damaged or not. A name that is not a snapshot's is left alone. */
  async delete(name: string): Promise<void> {
    if (!(await this.entry(name))) return;
    await this.guarded('written', async () => {
      // The data first: a manifest that a crash leaves alone is reported, and can be deleted again.
      await rm(this.pathOf(name), { force: true });
      await rm(this.manifestPathOf(name), { force: true });
      await syncFolder(this.folder);
    });
  }

  readRecord(): Promise<string | undefined> {
    return this.guarded('read', () => ifPresent(readFile(join(this.folder, RECORD_FILE), 'utf8')));
  }

  writeRecord(text: string): Promise<void> {
    return this.guarded('written', async () => {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      const draft = new Draft(this.folder);
      try {
        await writeSynced(draft.dataPath, text);
        await rename(draft.dataPath, join(this.folder, RECORD_FILE));
        await syncFolder(this.folder);
      } finally {
        await draft.discard();
      }
    });
  }

  private async receive(
    draft: Draft,
    label: string,
    write: (into: Writable) => Promise<void>,
    transfer: Transfer,
  ): Promise<SnapshotFacts> {
    const digester = new Digester();
    const part = await this.guarded('written', () => PartFile.create(draft.dataPath, (data) => digester.update(data)));
    try {
      await write(part.stream);
      await finished(part.stream.end());
      const facts = await inspectSnapshot(draft.dataPath, { ...transfer, label, digest: digester.finish() });
      await this.guarded('written', () => part.sync());
      return facts;
    } catch (error) {
      // Whatever `write` made of a failing disk, the disk is the cause.
      throw part.failure ? this.storeFailure('written', part.failure) : error;
    } finally {
      await part.close();
    }
  }

  /** Claiming the data's name decides a race. From then on the draft's manifest lets anyone finish the job. */
  private async commit(draft: Draft, manifest: Manifest): Promise<void> {
    const dataPath = this.pathOf(manifest.name);
    await writeSynced(draft.manifestPath, `${JSON.stringify(manifest, undefined, 2)}\n`);
    if (!(await claimName(draft.dataPath, dataPath))) throw this.exists(manifest.name);
    try {
      await syncFolder(this.folder);
      await draft.publishManifest(manifest.name);
    } catch (error) {
      await rm(this.manifestPathOf(manifest.name), { force: true });
      await rm(dataPath, { force: true });
      throw error;
    }
  }

  private async readEntry(name: string): Promise<StoreEntry | undefined> {
    const dataPath = this.pathOf(name);
    const reading = await readManifest(this.manifestPathOf(name));
    if (!reading) return undefined;
    const data = await stat(dataPath).catch(() => undefined);
    // With no data beside it, a JSON file that is not a manifest is someone else's.
    if (reading.problem) return data && { name, time: data.mtimeMs, problem: reading.problem };

    // The files may have been renamed by hand.
    const manifest = { ...reading.manifest, name };
    const entry = { name, time: Date.parse(manifest.createdAt), manifest };
    if (data?.size === manifest.size) return entry;
    return { ...entry, problem: dataProblem(dataPath, data?.size, manifest) };
  }

  private async guarded<T>(verb: 'read' | 'written', work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw systemCode(error) === undefined ? error : this.storeFailure(verb, error);
    }
  }

  private storeFailure(verb: 'read' | 'written', cause: unknown): RefloatError {
    const finding: Finding = isDiskFull(cause)
      ? {
          code: 'STORE_FULL',
          message: `There is no room left in ${this.folder}.`,
          remedy: 'Free some space there, for instance with `refloat snapshot delete`.',
        }
      : {
          code: 'STORE_UNUSABLE',
          message: `The snapshot store ${this.folder} cannot be ${verb}: ${messageOf(cause)}.`,
          remedy: "Check the cluster's spec.backup.store.path, and that folder's permissions.",
        };
    return new RefloatError(finding, { cause });
  }

  private exists(name: string): RefloatError {
    return new RefloatError({
      code: 'SNAPSHOT_EXISTS',
      message: `The name ${JSON.stringify(name)} is taken in ${this.folder}.`,
      remedy: 'Choose another name, or delete that snapshot first.',
    });
  }
}

function dataProblem(path: string, size: number | undefined, manifest: Manifest): Finding {
  const remedy = 'Copy it back from elsewhere, or use another snapshot and delete this one.';
  if (size === undefined) return { code: 'SNAPSHOT_MISSING', message: `${path} is gone from the store.`, remedy };
  if (size === 0) return { code: 'SNAPSHOT_EMPTY', message: `${path} is empty.`, remedy };
  const sizes = `it has ${size} bytes, and had ${manifest.size} when it was saved`;
  return size < manifest.size
    ? { code: 'SNAPSHOT_TRUNCATED', message: `${path} is truncated: ${sizes}.`, remedy }
    : { code: 'SNAPSHOT_MISMATCH', message: `${path} is not the file that its manifest describes: ${sizes}.`, remedy };
}
