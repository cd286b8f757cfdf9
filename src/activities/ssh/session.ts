import type { Readable } from 'node:stream';
import { become } from './become.js';
import { withDeadline } from './deadline.js';
import { connectionLost, lastLines, SshError } from './failures.js';
import type { Channel } from './link.js';
import { EndOfOutput, MarkedReader, newMarker, type Sink } from './marked-reader.js';
import { describeLogin, type Access, type Hop } from './route.js';
import type { RunResult } from './shell.js';

export interface Call {
  script: string;
  args: string[];
  /** Text travels inside the request. A stream takes over the channel, and so is the session's last call. */
  stdin?: string | Readable;
  stdout: Sink;
}

// A host that cannot resolve its own name keeps sudo waiting for several seconds.
const MIN_START_TIMEOUT_MS = 30_000;

/** A shell on a host, already root, that runs one script after another. session.sh is its other half. */
export class Session {
  /** Whether it can take another call. */
  usable = true;
  private readonly reader: MarkedReader;

  private constructor(private readonly channel: Channel) {
    this.reader = new MarkedReader(channel.stream);
    const retire = (): boolean => (this.usable = false);
    void channel.exited.then(retire);
    channel.stream.once('close', retire);
  }

  static async start(channel: Channel, access: Access, hop: Hop): Promise<Session> {
    const session = new Session(channel);
    const ms = Math.max(hop.timeoutMs, MIN_START_TIMEOUT_MS);
    try {
      await withDeadline(become(channel, session.reader, access, hop), ms, () => stuck(hop, ms, channel.stderr()));
      return session;
    } catch (error) {
      session.close();
      throw error;
    }
  }

  async run(call: Call): Promise<Omit<RunResult, 'stdout'>> {
    const marker = newMarker();
    const { stream } = this.channel;
    try {
      stream.write(requestFor(call, marker));
      await this.reader.until(`${marker}:`);
      if (typeof call.stdin === 'object') {
        this.usable = false;
        // Only now has the shell stopped reading, and every byte goes to the script.
        call.stdin.pipe(stream);
      }
      await this.reader.until(`${marker}:`, call.stdout);
      const errors = await this.reader.textUntil(`${marker}:`);
      const [before = '', code, after = ''] = errors.split(new RegExp(`${marker}=(\\d+)=`));
      if (code === undefined) throw new EndOfOutput();
      return { code: Number(code), stderr: before + after };
    } catch (error) {
      throw error instanceof EndOfOutput ? connectionLost('the session ended before its command did') : error;
    }
  }

  close(): void {
    this.usable = false;
    this.channel.stream.destroy();
  }
}

/** One compound command, so that a request which is cut short does not run at all. */
function requestFor({ script, args, stdin }: Call, marker: string): string {
  const names = args.map((_, index) => `REFLOAT_ARG${index}`);
  // On the script's first line, so that the shell's messages keep their line numbers.
  const preamble = `set -- ${names.map((name) => `"$${name}"`).join(' ')}; unset REFLOAT_SCRIPT ${names.join(' ')}; `;
  const variables = args.map((arg, index) => `${names[index]}=${quote(arg)}`);
  const run = `(export REFLOAT_SCRIPT=${quote(preamble + script)} ${variables.join(' ')}; refloat_run ${marker})`;

  // The exit keeps the shell from running input that the script left unread.
  if (typeof stdin === 'object') return `{ ${run}; exit; }\n`;
  return stdin ? `{ printf %s ${quote(stdin)} | ${run} || exit; }\n` : `{ ${run} </dev/null || exit; }\n`;
}

/** Always quotes: in an assignment, even a plain-looking `~` would be expanded. */
function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function stuck(hop: Hop, ms: number, said: string): SshError {
  return new SshError(
    {
      code: 'SSH_LOGIN_STUCK',
      message: `The login of ${describeLogin(hop)} gave no shell in ${ms / 1000} s.`,
      remedy: 'Look for a start-up file or a sudo rule that waits for input, or raise ssh.connectTimeout.',
      log: lastLines(said),
    },
    { transient: true },
  );
}
