import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Client, ClientCallback, ClientChannel } from 'ssh2';
import { withDeadline } from '../deadline.js';
import { connectionLost, forwardingDisabled, portClosed, unreachable } from '../failures.js';
import { bridge, keepTail, REMOTE_COMMAND, type Channel, type Link } from '../link.js';
import { describeHop, type Hop } from '../route.js';

/** `reason` is the code of RFC 4254, section 5.1. */
type Refusal = Error & { reason?: number };
const ADMINISTRATIVELY_PROHIBITED = 1;
const SILENCE_CHECKS = 15;

export class BuiltinLink implements Link {
  readonly closed: Promise<void>;
  private readonly streams = new Set<Duplex>();
  private readonly lost = new AbortController();

  constructor(
    private readonly hop: Hop,
    private readonly client: Client,
    private readonly socket: Duplex,
    stallMs: number,
  ) {
    // Counting checks, and not the clock, spares the connection when it is this process that stood still.
    let silentChecks = 0;
    socket.on('data', () => (silentChecks = 0));
    const watch = setInterval(() => {
      if (++silentChecks > SILENCE_CHECKS) this.lose(`${describeHop(hop)} was silent for ${stallMs / 1000} s`);
    }, stallMs / SILENCE_CHECKS);

    client.on('error', (error) => this.lose(`${describeHop(hop)}: ${error.message.replace(/\.$/, '')}`));
    for (const event of ['end', 'close']) socket.prependListener(event, () => this.lose(`${describeHop(hop)} hung up`));
    this.closed = once(this.lost.signal, 'abort').then(() => clearInterval(watch));
  }

  async openChannel(): Promise<Channel | undefined> {
    const channel = await this.open((done) => this.client.exec(REMOTE_COMMAND, done));
    if (channel instanceof Error) return undefined;
    const exited = new Promise<number | undefined>((resolve) => {
      channel.once('close', (code?: number | null) => resolve(code ?? undefined));
    });
    return { stream: this.adopt(channel), stderr: keepTail(channel.stderr), exited };
  }

  dial(address: string, port: number): Promise<Duplex> {
    return this.forward(address, port, this.hop.timeoutMs, (reason) => portClosed(address, port, reason));
  }

  /** Opens the connection to the next hop. */
  reach(next: Hop): Promise<Duplex> {
    return this.forward(next.hostname, next.port, next.timeoutMs, (reason) =>
      unreachable(`${describeHop(next)} from ${describeHop(this.hop)}`, reason),
    );
  }

  close(): Promise<void> {
    this.client.end();
    this.lose('Refloat closed it');
    return this.closed;
  }

  private forward(host: string, port: number, ms: number, failure: (why: string) => Error): Promise<Duplex> {
    const opening = this.open((done) => this.client.forwardOut('127.0.0.1', 0, host, port, done)).then((channel) => {
      if (!(channel instanceof Error)) return this.adopt(channel);
      if (channel.reason === ADMINISTRATIVELY_PROHIBITED) throw forwardingDisabled(describeHop(this.hop), host, port);
      throw failure(channel.message.replace(/^.*open failure: /, ''));
    });
    return withDeadline(opening, ms, () => {
      opening.then((late) => late.destroy()).catch(() => {});
      return failure(`no answer in ${ms / 1000} s`);
    });
  }

  /** Resolves to the channel, or to sshd's refusal. */
  private async open(request: (done: ClientCallback) => void): Promise<ClientChannel | Refusal> {
    this.lost.signal.throwIfAborted();
    const answer = await new Promise<ClientChannel | Refusal>((resolve) => {
      request((refusal, channel) => resolve(refusal ?? channel));
    }).catch((error: Error) => {
      this.lose(error.message);
      return error;
    });
    this.lost.signal.throwIfAborted();
    return answer;
  }

  private adopt(channel: ClientChannel): Duplex {
    const stream = bridge(channel, channel, () => {
      this.streams.delete(stream);
      channel.close();
    });
    channel.once('end', () => stream.push(null));
    this.streams.add(stream);
    return stream;
  }

  private lose(reason: string): void {
    this.lost.abort(connectionLost(reason));
    for (const stream of this.streams) stream.destroy(this.lost.signal.reason as Error);
    this.socket.destroy();
  }
}
