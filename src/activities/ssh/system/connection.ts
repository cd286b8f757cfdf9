import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { join as shellJoin } from 'shlex';
import { withDeadline } from '../deadline.js';
import { connectionLost, forwardingDisabled, lastLines, portClosed, type SshError } from '../failures.js';
import { bridge, keepTail, REMOTE_COMMAND, type Channel, type Link } from '../link.js';
import { describeHop, type Hop } from '../route.js';
import type { Master } from './master.js';
import { optionArgs, pathValue, withoutDebug } from './options.js';

const SSH_FAILED = 255;

/** Each channel is an `ssh` process of its own, which goes through the master's socket. */
export class SystemLink implements Link {
  readonly closed: Promise<void>;
  private readonly streams = new Set<Duplex>();
  private loss?: SshError;

  constructor(
    private readonly hop: Hop,
    private readonly master: Master,
  ) {
    this.closed = master.ended.then(() => {
      const reason = lastLines(withoutDebug(master.log())).findLast((line) =>
        /closed|timeout|broken|reset/i.test(line),
      );
      this.lose(reason?.replace(/\.$/, '') ?? `${describeHop(hop)} hung up`);
    });
  }

  async openChannel(): Promise<Channel | undefined> {
    const { opened, ...channel } = this.start(['-T'], [REMOTE_COMMAND]);
    if (await opened) return channel;
    channel.stream.destroy();
    return undefined;
  }

  async dial(address: string, port: number): Promise<Duplex> {
    const { opened, stream } = this.start(['-W', `[${address}]:${port}`]);
    const { timeoutMs } = this.hop;
    try {
      if (
        await withDeadline(opened, timeoutMs, () => portClosed(address, port, `no answer in ${timeoutMs / 1000} s`))
      ) {
        return stream;
      }
      throw await this.refusal(address, port, (reason) => portClosed(address, port, reason));
    } catch (error) {
      stream.destroy();
      throw error;
    }
  }

  /** The ProxyCommand that leads from here to the next hop. */
  commandToReach({ hostname, port }: Hop): string {
    return shellJoin(['ssh', ...this.clientArgs(['-W', `[${hostname}]:${port}`])]).replaceAll('%', '%%');
  }

  /** Why the last tunnel did not open. Only the master is told. */
  async refusal(address: string, port: number, failure: (reason: string) => SshError): Promise<SshError> {
    await nextTurn();
    const reason = [...this.master.log().matchAll(/: open failed: (.*?)\r?$/gm)].at(-1)?.[1] ?? 'it was refused';
    if (reason.startsWith('administratively')) return forwardingDisabled(describeHop(this.hop), address, port);
    return failure(reason.replace(/^connect failed: /, ''));
  }

  close(): Promise<void> {
    this.lose('Refloat closed it');
    return this.master.stop();
  }

  private start(flags: string[], command: string[] = []): Channel & { opened: Promise<boolean> } {
    if (this.loss) throw this.loss;
    const child = this.spawnClient([...optionArgs({ LogLevel: 'DEBUG1' }), ...flags], command);
    const log = keepTail(child.stderr);
    const stream = bridge(child.stdout, child.stdin, () => {
      this.streams.delete(stream);
      child.kill();
    });
    this.streams.add(stream);

    const exited = exitOf(child).then(async (code) => {
      // A client ends in the same way whether its channel closed or the master died, so the master is asked.
      if (!stream.destroyed && (await exitOf(this.spawnClient(['-O', 'check']))) !== 0) {
        await this.master.stop();
        await this.closed;
      }
      if (child.stdout.readableEnded) stream.push(null);
      else child.stdout.once('end', () => stream.push(null));
      return code === SSH_FAILED ? undefined : code;
    });
    const opened = new Promise<boolean>((resolve, reject) => {
      child.stderr.on('data', () => log().includes('master session id') && resolve(true));
      void exited.then(() => (this.loss ? reject(this.loss) : resolve(false)));
    });
    return { stream, stderr: () => withoutDebug(log()), exited, opened };
  }

  private spawnClient(flags: string[], command: string[] = []): ChildProcessWithoutNullStreams {
    return spawn('ssh', [...this.clientArgs(flags), ...command], { detached: true });
  }

  /** Without that ProxyCommand, a client that the master turns down would connect by itself. */
  private clientArgs(flags: string[]): string[] {
    const options = optionArgs({ ControlPath: pathValue(this.master.socket), ProxyCommand: 'false' });
    return ['-F', '/dev/null', ...options, ...flags, 'refloat'];
  }

  private lose(reason: string): void {
    this.loss ??= connectionLost(reason);
    for (const stream of this.streams) stream.destroy(this.loss);
  }
}

function exitOf(child: ChildProcessWithoutNullStreams): Promise<number | undefined> {
  return new Promise((resolve) => {
    child.once('error', () => resolve(undefined)).once('exit', (code) => resolve(code ?? undefined));
  });
}
