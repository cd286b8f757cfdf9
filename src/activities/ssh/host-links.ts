import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { SshError } from './failures.js';
import { speedUpTunnels, type Channel, type Link } from './link.js';
import { describeLogin, type Hop } from './route.js';

interface Connection {
  link: Link;
  hop: Hop;
  channels: number;
  /** How many channels it may carry. This falls when sshd refuses one. */
  limit: number;
  /** Channels and tunnels, open or opening. */
  users: number;
  fitForTunnels?: Promise<void>;
  idleTimer?: NodeJS.Timeout;
}

// sshd allows 10 by default, but frees their places late.
const CHANNELS_PER_CONNECTION = 4;
const LATE_FREE_MS = 50;

/** The connections to one host. Another is made when all are full, and each is closed once it has been idle. */
export class HostLinks {
  private readonly connections = new Set<Connection>();
  private connecting?: Promise<Connection>;

  constructor(
    private readonly connect: () => Promise<{ link: Link; hop: Hop }>,
    private readonly idleMs: number,
  ) {}

  async openChannel(): Promise<{ channel: Channel; hop: Hop }> {
    for (;;) {
      const existing = [...this.connections].find(({ channels, limit }) => channels < limit);
      const connection = existing ?? (await this.add());
      const channel = await this.openOn(connection);
      if (channel) return { channel, hop: connection.hop };
      connection.limit = connection.channels;
      // A tunnel that came first may have taken the only session that sshd allows.
      if (!existing && !connection.fitForTunnels) throw sessionsRefused(connection.hop);
    }
  }

  async dial(address: string, port: number): Promise<Duplex> {
    const [existing] = this.connections;
    const connection = existing ?? (await this.add());
    const release = this.hold(connection);
    try {
      await (connection.fitForTunnels ??= speedUpTunnels(connection.link));
      return (await connection.link.dial(address, port)).once('close', release);
    } catch (error) {
      release();
      throw error;
    }
  }

  private async openOn(connection: Connection): Promise<Channel | undefined> {
    const { link } = connection;
    const release = this.hold(connection);
    try {
      const channel = (await link.openChannel()) ?? (await sleep(LATE_FREE_MS).then(() => link.openChannel()));
      if (channel) {
        connection.fitForTunnels ??= Promise.resolve();
        connection.channels++;
        void channel.exited.then(() => connection.channels--);
        channel.stream.once('close', this.hold(connection));
      }
      return channel;
    } finally {
      release();
    }
  }

  private add(): Promise<Connection> {
    this.connecting ??= this.connect()
      .then(({ link, hop }) => {
        const connection: Connection = { link, hop, channels: 0, limit: CHANNELS_PER_CONNECTION, users: 0 };
        this.connections.add(connection);
        void link.closed.then(() => this.connections.delete(connection));
        return connection;
      })
      .finally(() => (this.connecting = undefined));
    return this.connecting;
  }

  private hold(connection: Connection): () => void {
    connection.users++;
    clearTimeout(connection.idleTimer);
    return () => {
      if (--connection.users > 0) return;
      connection.idleTimer = setTimeout(() => {
        this.connections.delete(connection);
        void connection.link.close();
      }, this.idleMs).unref();
    };
  }
}

function sessionsRefused(hop: Hop): SshError {
  return new SshError({
    code: 'SSH_NO_SHELL',
    message: `sshd lets ${describeLogin(hop)} log in, but not run a command.`,
    remedy: 'Set MaxSessions to 1 or more in its sshd_config.',
  });
}
