import type { Writable } from 'node:stream';
import type { Finding } from '../../model/errors.js';
import type { Drill, Manifest, SnapshotFacts } from '../../model/snapshot.js';
import type { S3Spec } from '../../model/spec/store.js';
import type { AgeKeys } from '../snapshots/age-keys.js';
import type { Transfer } from '../snapshots/transfer.js';

/** A snapshot in the store. It can be used by name only if it has no `problem`. */
export interface StoreEntry {
  name: string;
  /** When it was taken, in milliseconds. With no readable manifest, when its data was last written. */
  time: number;
  /** The path or URL of its data. */
  path: string;
  /** Those of all its files. */
  files: string[];
  manifest?: Manifest;
  problem?: Finding;
  /** Of the files that only a rebuild on other hosts needs. */
  companionProblems?: Finding[];
  /** The name that it was saved under, if its files have another now. */
  savedAs?: string;
  /** Its last drill. */
  drill?: Drill;
  /** The operations whose lease on it has not run out. */
  usedBy: string[];
}

/** What is kept beside a snapshot, and deleted with it. */
export interface Companions {
  /** JSON that holds no secret. */
  site?: string;
  /** A tar archive. A store that does not encrypt refuses it. */
  secrets?: Buffer;
}

/** One cluster's snapshots. A snapshot exists once its manifest does, which is written last. */
export interface SnapshotStore {
  /** A folder or a URL, for messages. It holds no secret. */
  readonly location: string;
  readonly encrypts: boolean;
  readonly keys: AgeKeys;
  /** The bucket's settings, unless it is a folder. */
  readonly s3?: S3Spec;
  /** The path or URL of a snapshot's data. */
  pathOf(manifest: Manifest): string;

  /**
   * Checks what `write` produces and makes it a snapshot. `write` may end its stream or leave that to the store.
   * `describe` is called once the companions have come.
   */
  publish(
    name: string,
    write: (into: Writable) => Promise<void>,
    describe: (facts: SnapshotFacts) => Manifest,
    options?: Transfer & { companions?: Promise<Companions> },
  ): Promise<Manifest>;
  /** Newest first, the damaged ones among them. */
  entries(): Promise<StoreEntry[]>;
  entry(name: string): Promise<StoreEntry | undefined>;
  /** Undefined when there is no such snapshot. One that cannot be used is an error. */
  find(name: string): Promise<Manifest | undefined>;
  list(): Promise<{ snapshots: Manifest[]; problems: Finding[] }>;
  /** The path of the snapshot as a plain file, which may be a copy in `scratchDir`. It is not yet verified. */
  fetch(manifest: Manifest, scratchDir: string, transfer?: Transfer): Promise<string>;
  /** Each is undefined if the snapshot was saved without it, and an error if it is lost or damaged. */
  readSite(manifest: Manifest): Promise<string | undefined>;
  readSecrets(manifest: Manifest): Promise<Buffer | undefined>;
  /** Removes a snapshot, damaged or not, and refuses one in use. A name that is not a snapshot's is left alone. */
  delete(name: string): Promise<void>;
  /** Removes what `entries` found, with no new listing. Gives the names that it spared as in use, or as saved anew. */
  deleteEntries(entries: StoreEntry[]): Promise<string[]>;

  recordDrill(name: string, drill: Drill): Promise<void>;
  /** Keeps retention from a snapshot until `release`, or until the time `until` if the operation dies. */
  lease(name: string, operation: string, until: number): Promise<void>;
  /** Ends every lease of the operation. */
  release(operation: string): Promise<void>;

  readRecord(): Promise<string | undefined>;
  writeRecord(text: string): Promise<void>;
}
