import { Duplex, type Readable, type Writable } from 'node:stream';
import type { OptionReader, Hop } from './route.js';

/** Every login shell reads this the same way. All else goes to that `sh` on its standard input. */
export const REMOTE_COMMAND = 'exec sh';

/** A running `REMOTE_COMMAND`. */
export interface Channel {
  stream: Duplex;
  /** The end of what the login has printed on its standard error. */
  stderr(): string;
  /** Settles when the channel has closed. There is no code if the shell was killed or the connection was lost. */
  exited: Promise<number | undefined>;
}

/** One SSH connection. When it is lost, all its streams fail with SSH_CONNECTION_LOST. */
export interface Link {
  /** Resolves to nothing when sshd allows no more sessions on this connection. */
  openChannel(): Promise<Channel | undefined>;
  dial(address: string, port: number): Promise<Duplex>;
  readonly closed: Promise<void>;
  close(): Promise<void>;
}

export interface ConnectOptions {
  /** How long a connection may stay silent, in spite of keep-alives, before it counts as lost. */
  stallMs: number;
  signal: AbortSignal;
}

export interface Transport<L extends Link> {
  readOptions: OptionReader;
  connect(hop: Hop, via: L | undefined, options: ConnectOptions): Promise<L>;
}

/** sshd holds back small packets until a connection has run a command, which makes its tunnels ten times slower. */
export async function speedUpTunnels(link: Link): Promise<void> {
  // Should the connection be lost, the tunnel that comes next will say so.
  const channel = await link.openChannel().catch(() => undefined);
  channel?.stream.destroy();
}

const TAIL_CHARACTERS = 16_384;

/** Drains a stream, and gives the end of its text on demand. */
export function keepTail(stream: Readable): () => string {
  let tail = '';
  stream.setEncoding('utf8').on('data', (text: string) => (tail = (tail + text).slice(-TAIL_CHARACTERS)));
  return () => tail;
}

/**
 * Makes a stream that behaves as a socket does, out of an ssh2 channel (which never fails, and may never close) or
 * out of a child's pipes. The caller ends its reading side, as only it can tell an end from a lost connection.
 */
export function bridge(from: Readable, to: Writable, release: () => void): Duplex {
  const stream = new Duplex({
    allowHalfOpen: false,
    highWaterMark: 256 * 1024,
    read: () => from.resume(),
    // Once the other side has stopped reading, writes wait: what it has already sent is still to be read.
    write: (chunk: Buffer, _encoding, done) => to.write(chunk, (error) => error ?? done()),
    final: (done) => {
      to.end();
      done();
    },
    destroy: (error, done) => {
      release();
      from.resume();
      done(error);
    },
  });
  from.on('data', (chunk: Buffer) => {
    if (!stream.destroyed && !stream.push(chunk)) from.pause();
  });
  // Such a write would hold the stream open for ever.
  stream.once('end', () => stream.writableLength > 0 && stream.destroy());
  // A lost connection must not bring down a process that happens not to be listening.
  for (const emitter of [stream, from, to]) emitter.on('error', () => {});
  return stream;
}
