import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { SnapshotFacts } from '../../model/snapshot.js';
import { refloatHome } from '../local/home.js';
import type { Sealer } from '../snapshots/age-keys.js';
import { Digester } from '../snapshots/digest.js';
import { scratchFailure } from '../snapshots/errors.js';
import { gzipped } from '../snapshots/gzip-blocks.js';
import { inspectFile } from '../snapshots/inspect.js';
import { PartFile } from '../snapshots/part-file.js';
import { SnapshotFile } from '../snapshots/snapshot-file.js';
import type { Transfer } from '../snapshots/transfer.js';
import type { Incoming } from './shelf.js';

const BUFFER_BYTES = 1024 ** 2;

export interface Form {
  compression?: 'gzip';
  sealer?: Sealer;
}

/** Where some of the bytes go. `failure` is what went wrong there, explained. */
class Outlet {
  failure: unknown;
  private resume = (): void => undefined;

  constructor(
    private readonly stream: Writable,
    private readonly explain: (error: unknown) => unknown,
  ) {
    // A stream that fails may never call its last write back.
    stream.on('error', () => this.resume());
  }

  /** Waits only while the stream is full. */
  async write(chunk: Buffer): Promise<void> {
    await new Promise<void>((resolve) => {
      this.resume = resolve;
      if (this.stream.write(chunk, () => resolve())) resolve();
    });
    if (this.stream.errored) this.fail(this.stream.errored);
  }

  end(): Promise<void> {
    return finished(this.stream.end(), { readable: false }).catch((error: unknown) => this.fail(error));
  }

  private fail(error: unknown): never {
    throw (this.failure ??= this.explain(error));
  }
}

/** Compresses and encrypts what is written to `input`. `done` gives the number of bytes that came out. */
function packInto(outlet: Outlet, { compression, sealer }: Form): { input: Writable; done: Promise<number> } {
  const input = new PassThrough({ highWaterMark: BUFFER_BYTES });
  const done = (async (): Promise<number> => {
    const compressed = compression ? gzipped(input) : (input as AsyncIterable<Buffer>);
    let bytes = 0;
    for await (const chunk of sealer?.seal(compressed) ?? compressed) {
      bytes += chunk.length;
      await outlet.write(chunk);
    }
    await outlet.end();
    return bytes;
  })();
  done.catch((error: Error) => input.destroy(error));
  return { input, done };
}

async function plainCopy(label: string): Promise<{ file: PartFile; outlet: Outlet }> {
  const folder = join(refloatHome(), 'scratch');
  const explain = (error: unknown): unknown => scratchFailure(label, folder, error);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const file = await PartFile.unnamed(folder);
    return { file, outlet: new Outlet(file.stream, explain) };
  } catch (error) {
    throw explain(error);
  }
}

/** Sends a snapshot on as it arrives, and then checks it: in place if it can be read there, or else in a copy. */
export async function takeIn(
  write: (into: Writable) => Promise<void>,
  incoming: Incoming,
  form: Form,
  options: Transfer & { label: string },
): Promise<{ facts: SnapshotFacts; storedSize?: number }> {
  const stored = new Outlet(incoming.stream, (error) => incoming.explain(error));
  const isPacked = Boolean(form.compression ?? form.sealer);
  const copy = isPacked || !incoming.local ? await plainCopy(options.label) : undefined;
  const packing = isPacked ? packInto(stored, form) : undefined;
  const outlets = [packing ? new Outlet(packing.input, (error) => error) : stored, ...(copy ? [copy.outlet] : [])];

  const digester = new Digester();
  const into = new Writable({
    highWaterMark: BUFFER_BYTES,
    write(chunk: Buffer, _encoding, done): void {
      digester.update(chunk);
      Promise.all(outlets.map((outlet) => outlet.write(chunk))).then(() => done(), done);
    },
  }).on('error', () => undefined);

  try {
    await write(into);
    await finished(into.end());
    // The last bytes leave while the check runs.
    const ended = outlets.map((outlet) => outlet.end());
    const sent = Promise.all([packing?.done, ...ended]);
    sent.catch(() => undefined);
    await ended.at(-1);
    const file = await SnapshotFile.of((copy?.file ?? incoming.local!).handle, options.label);
    const facts = await inspectFile(file, { ...options, digest: digester.finish() });
    return { facts, storedSize: (await sent)[0] };
  } catch (error) {
    // Whatever `write` made of a failing disk or store, that is the cause.
    throw stored.failure ?? copy?.outlet.failure ?? error;
  } finally {
    into.destroy();
    packing?.input.destroy();
    await copy?.file.close();
  }
}
