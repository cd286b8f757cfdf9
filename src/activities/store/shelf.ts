import type { Writable } from 'node:stream';
import type { PartFile } from '../snapshots/part-file.js';
import type { Transfer } from '../snapshots/transfer.js';

export interface Item {
  size: number;
  /** When it was written, in milliseconds. */
  time: number;
}

/** A large file on its way in, which is not seen under its name until it is committed. */
export interface Incoming {
  readonly stream: Writable;
  /** What has come, where it can be read back. */
  readonly local?: PartFile;
  /** Says why `stream` failed. */
  explain(error: unknown): unknown;
  /** False if the name is taken. */
  commit(): Promise<boolean>;
  close(): Promise<void>;
}

/** A flat folder of files, on a disk or in a bucket. It knows nothing of snapshots, and explains its own failures. */
export interface Shelf {
  readonly location: string;
  /** A path or a URL. */
  placeOf(file: string): string;
  /** The files whose names begin with `prefix`. */
  list(prefix?: string): Promise<Map<string, Item>>;
  folders(): Promise<string[]>;
  read(file: string): Promise<Buffer | undefined>;
  /** The file's path on this machine, which may be that of a copy in `scratchDir`. */
  obtain(file: string, scratchDir: string, transfer: Transfer): Promise<string>;
  /** Whole or not at all. */
  write(file: string, content: Buffer): Promise<void>;
  /** Like `write`, but false if the name is taken. */
  create(file: string, content: Buffer): Promise<boolean>;
  remove(file: string): Promise<void>;

  /** What it leaves behind meanwhile is named by `draftFile`. */
  receive(draft: string, file: string, signal?: AbortSignal): Promise<Incoming>;
  /** Whether `file` is the one, of `size` bytes, that the draft committed. */
  isFrom(draft: string, file: string, size: number): Promise<boolean>;
  /** Removes what `receive` left behind, but not a committed file. */
  abandon(draft: string): Promise<void>;
}
