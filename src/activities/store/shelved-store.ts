import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import { fileNameOf } from '../../model/host-snapshot.js';
import { checkSnapshotName, snapshotNameFault, type Drill, type Manifest } from '../../model/snapshot.js';
import type { S3Spec, Storage } from '../../model/spec/store.js';
import { AgeKeys } from '../snapshots/age-keys.js';
import { corrupt } from '../snapshots/errors.js';
import type { Transfer } from '../snapshots/transfer.js';
import { readCompanion } from './companions.js';
import { tidyDrafts } from './drafts.js';
import { problemsOf, readEntry } from './entries.js';
import { fetchPlain } from './fetch-plain.js';
import { inParallel } from './in-parallel.js';
import { COMPANION_SUFFIXES, dataFile, DRILL_SUFFIX, HIDDEN, MANIFEST_SUFFIX, RECORD_FILE } from './layout.js';
import { readLeases, refuseIfInUse, removeLeases, writeLease } from './leases.js';
import { jsonFile, readManifest } from './manifests.js';
import { publish } from './publish.js';
import type { Shelf } from './shelf.js';
import type { SnapshotStore, StoreEntry } from './store.js';

/** One cluster's snapshots, on a shelf of either kind. */
export class ShelvedStore implements SnapshotStore {
  readonly location: string;
  readonly encrypts: boolean;
  readonly keys: AgeKeys;
  readonly s3?: S3Spec;

  constructor(
    private readonly shelf: Shelf,
    private readonly storage: Storage,
  ) {
    this.location = shelf.location;
    this.encrypts = storage.encryption !== undefined;
    this.keys = new AgeKeys(storage.encryption);
    this.s3 = storage.store.s3;
  }

  pathOf(manifest: Manifest): string {
    return this.shelf.placeOf(dataFile(manifest.name, manifest));
  }

  async publish(...request: Parameters<SnapshotStore['publish']>): Promise<Manifest> {
    // They are waited for later, if the save gets that far.
    request[3]?.companions?.catch(() => undefined);
    const compression = this.storage.compression === 'gzip' ? 'gzip' : undefined;
    return publish(this.shelf, { compression, sealer: await this.keys.sealer() }, ...request);
  }

  async entries(): Promise<StoreEntry[]> {
    let files = await this.shelf.list();
    if (await tidyDrafts(this.shelf, files)) files = await this.shelf.list();
    const leases = await readLeases(this.shelf, files);
    const names = [...files.keys()]
      .flatMap((file) => (file.endsWith(MANIFEST_SUFFIX) ? file.slice(0, -MANIFEST_SUFFIX.length) : []))
      .filter((name) => snapshotNameFault(name) === undefined);
    const entries = await inParallel(names, async (name) => {
      const entry = await readEntry(this.shelf, name, files, leases);
      // A listing takes time, so it can hold a new manifest and not yet the data.
      return entry && problemsOf(entry).some(({ code }) => code === 'SNAPSHOT_MISSING') ? this.entry(name) : entry;
    });
    return entries.flatMap((entry) => entry ?? []).sort((a, b) => b.time - a.time || (a.name < b.name ? 1 : -1));
  }

  async entry(name: string): Promise<StoreEntry | undefined> {
    checkSnapshotName(name);
    const hidden = await this.shelf.list(HIDDEN);
    await tidyDrafts(this.shelf, hidden);
    const [files, leases] = await Promise.all([this.shelf.list(`${name}.`), readLeases(this.shelf, hidden)]);
    return readEntry(this.shelf, name, files, leases);
  }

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

  async fetch(manifest: Manifest, scratchDir: string, transfer: Transfer = {}): Promise<string> {
    const [file, path] = [dataFile(manifest.name, manifest), this.pathOf(manifest)];
    if (manifest.encryption) await this.keys.checkOpens(path, manifest.encryption.recipients);
    return fetchPlain(this.shelf, file, scratchDir, { ...transfer, keys: this.keys }).catch((error: unknown) => {
      if (findingsOf(error)[0]?.code !== 'BACKUP_KEY_WRONG') throw error;
      throw corrupt(path, 'the key that it was saved with does not open it');
    });
  }

  async readSite(manifest: Manifest): Promise<string | undefined> {
    return (await readCompanion(this.shelf, manifest, 'site'))?.toString();
  }

  async readSecrets(manifest: Manifest): Promise<Buffer | undefined> {
    const sealed = await readCompanion(this.shelf, manifest, 'secrets');
    const label = this.shelf.placeOf(manifest.name + COMPANION_SUFFIXES.secrets);
    return sealed && buffer(this.keys.decrypt(Readable.from([sealed]), label));
  }

  async delete(name: string): Promise<void> {
    const entry = await this.entry(name);
    if (!entry) return;
    refuseIfInUse(entry);
    await this.removeFiles(entry);
  }

  async deleteEntries(entries: StoreEntry[]): Promise<string[]> {
    const leases = await readLeases(this.shelf, await this.shelf.list(HIDDEN));
    const spared = await inParallel(entries, async (entry) => {
      const { name, manifest } = entry;
      const now = await readManifest(this.shelf, name + MANIFEST_SUFFIX);
      if (now === undefined) return [];
      if (now.manifest?.createdAt !== manifest?.createdAt || leases.some((lease) => lease.name === name)) return [name];
      await this.removeFiles(entry);
      return [];
    });
    return spared.flat();
  }

  async recordDrill(name: string, drill: Drill): Promise<void> {
    if (await this.entry(name)) await this.shelf.write(name + DRILL_SUFFIX, jsonFile(drill));
  }

  lease(name: string, operation: string, until: number): Promise<void> {
    return writeLease(this.shelf, { name, operation, until });
  }

  release(operation: string): Promise<void> {
    return removeLeases(this.shelf, operation);
  }

  async readRecord(): Promise<string | undefined> {
    return (await this.shelf.read(RECORD_FILE))?.toString();
  }

  writeRecord(text: string): Promise<void> {
    return this.shelf.write(RECORD_FILE, Buffer.from(text));
  }

  private async removeFiles({ files }: StoreEntry): Promise<void> {
    for (const place of files) await this.shelf.remove(fileNameOf(place));
  }
}
