import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { RefloatError, type Finding, sentenceOf } from '../../model/errors.js';
import { isDiskFull, systemCode } from '../snapshots/errors.js';
import { PartFile } from '../snapshots/part-file.js';
import { draftFile, newDraft } from './draft-names.js';
import { claimName, ifPresent, look, syncFolder, writeSynced } from './files.js';
import { inParallel } from './in-parallel.js';
import type { Incoming, Item, Shelf } from './shelf.js';

type Verb = 'read' | 'written';

export class FolderShelf implements Shelf {
  readonly location: string;

  constructor(folder: string) {
    this.location = resolve(folder);
  }

  placeOf(file: string): string {
    return join(this.location, file);
  }

  list(prefix = ''): Promise<Map<string, Item>> {
    return this.guarded('read', async () => {
      const names = ((await ifPresent(readdir(this.location))) ?? []).filter((name) => name.startsWith(prefix));
      const files = new Map<string, Item>();
      await inParallel(names, async (name) => {
        const stats = await stat(this.placeOf(name)).catch(() => undefined);
        if (stats?.isFile()) files.set(name, { size: stats.size, time: stats.mtimeMs });
      });
      return files;
    });
  }

  folders(): Promise<string[]> {
    return this.guarded('read', async () => {
      const found = await readdir(this.location, { withFileTypes: true });
      return found.filter((one) => !one.isFile()).map(({ name }) => name);
    });
  }

  read(file: string): Promise<Buffer | undefined> {
    return this.guarded('read', () => ifPresent(readFile(this.placeOf(file))));
  }

  obtain(file: string): Promise<string> {
    return Promise.resolve(this.placeOf(file));
  }

  write(file: string, content: Buffer): Promise<void> {
    return this.stage(content, (staged) => rename(staged, this.placeOf(file)));
  }

  create(file: string, content: Buffer): Promise<boolean> {
    return this.stage(content, (staged) => claimName(staged, this.placeOf(file)));
  }

  remove(file: string): Promise<void> {
    return this.guarded('written', async () => {
      await rm(this.placeOf(file), { force: true });
      await ifPresent(syncFolder(this.location));
    });
  }

  receive(draft: string, file: string): Promise<Incoming> {
    return this.guarded('written', async () => {
      await mkdir(this.location, { recursive: true, mode: 0o700 });
      const part = await PartFile.create(this.pathOfDraft(draft));
      return {
        stream: part.stream,
        local: part,
        explain: (error) => this.failure('written', error),
        commit: () =>
          this.guarded('written', async () => {
            await part.sync();
            if (!(await claimName(this.pathOfDraft(draft), this.placeOf(file)))) return false;
            await syncFolder(this.location);
            return true;
          }),
        close: () => part.close(),
      };
    });
  }

  async isFrom(draft: string, file: string, size: number): Promise<boolean> {
    const [own, committed] = [await look(this.pathOfDraft(draft)), await look(this.placeOf(file))];
    // Where there are no hard links, the draft was renamed.
    return own ? own.ino === committed?.ino : size === committed?.size;
  }

  abandon(draft: string): Promise<void> {
    return this.remove(draftFile(draft, 'db'));
  }

  private pathOfDraft(draft: string): string {
    return this.placeOf(draftFile(draft, 'db'));
  }

  private stage<T>(content: Buffer, name: (staged: string) => Promise<T>): Promise<T> {
    return this.guarded('written', async () => {
      await mkdir(this.location, { recursive: true, mode: 0o700 });
      const staged = this.pathOfDraft(newDraft());
      try {
        await writeSynced(staged, content);
        const result = await name(staged);
        await syncFolder(this.location);
        return result;
      } finally {
        await rm(staged, { force: true });
      }
    });
  }

  private async guarded<T>(verb: Verb, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw systemCode(error) === undefined ? error : this.failure(verb, error);
    }
  }

  private failure(verb: Verb, cause: unknown): RefloatError {
    const finding: Finding = isDiskFull(cause)
      ? {
          code: 'STORE_FULL',
          message: `There is no room left in ${this.location}.`,
          remedy: 'Free some space there, for instance with `refloat snapshot delete`.',
        }
      : {
          code: 'STORE_UNUSABLE',
          message: `The snapshot store ${this.location} cannot be ${verb}: ${sentenceOf(cause)}`,
          remedy: "Check the cluster's spec.backup.store.path, and that folder's permissions.",
        };
    return new RefloatError(finding, { cause });
  }
}
