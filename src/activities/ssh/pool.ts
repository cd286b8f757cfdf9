import type { Host } from '../../model/resources.js';
import { builtinTransport } from './builtin/transport.js';
import { Connector } from './connector.js';
import { onHost } from './failures.js';
import { HostLinks } from './host-links.js';
import { isSealed, type Access } from './route.js';
import { runScript } from './run.js';
import { SessionQueue } from './session-queue.js';
import { Session } from './session.js';
import type { HostShell } from './shell.js';
import { systemTransport } from './system/transport.js';

export interface PoolOptions {
  /** How long an unused shell is kept, and after that its connection. */
  idleMs?: number;
  /** How long a connection may stay silent before it counts as lost. */
  stallMs?: number;
}

interface Pooled {
  links: HostLinks;
  sessions: SessionQueue;
}

/** Shells on hosts. Hosts with the same address and SSH settings share their connections. */
export class SshPool {
  private readonly pooled = new Map<string, Pooled>();
  private readonly connectors: Record<'builtin' | 'system', Connector>;
  private readonly idleMs: number;

  constructor({ idleMs = 60_000, stallMs = 15_000 }: PoolOptions = {}) {
    this.idleMs = idleMs;
    this.connectors = {
      builtin: new Connector(builtinTransport, stallMs),
      system: new Connector(systemTransport, stallMs),
    };
  }

  shell({ metadata: { name }, spec: { address, ssh } }: Host): HostShell {
    const { links, sessions } = this.pooledFor({ address, ssh });
    return {
      host: name,
      route: JSON.stringify({ address, ssh }),
      run: (script, options = {}) => runScript(name, sessions, script, options),
      dial: (to, port) =>
        links.dial(to, port).catch((error: unknown) => {
          throw onHost(error, name);
        }),
    };
  }

  /** Closes every connection for good. Calls under way, and later ones, fail as after a lost connection. */
  async close(): Promise<void> {
    await Promise.all(Object.values(this.connectors).map((connector) => connector.close()));
  }

  private pooledFor(access: Access): Pooled {
    const key = JSON.stringify(access);
    const known = this.pooled.get(key);
    if (known) return known;

    const connector = this.connectors[(!isSealed(access.ssh) && access.ssh?.transport) || 'builtin'];
    const links = new HostLinks(() => connector.connect(access), this.idleMs);
    const sessions = new SessionQueue(async () => {
      const { channel, hop } = await links.openChannel();
      return Session.start(channel, access, hop);
    }, this.idleMs);
    this.pooled.set(key, { links, sessions });
    return { links, sessions };
  }
}
