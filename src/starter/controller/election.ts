import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus, ignoring, type ManagementApi } from '../../activities/management-api/api.js';
import { messageOf } from '../../model/errors.js';

interface Lease {
  metadata: { name: string; resourceVersion?: string };
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface Candidacy {
  namespace: string;
  name: string;
  identity: string;
  durationMs: number;
}

const microTime = (): string => new Date().toISOString().replace('Z', '000Z');

/** Leadership by a Lease. Only this process's own clock is believed, so machines need not agree on the time. */
export class Election {
  private renewedAt = -Infinity;
  private seen?: { version?: string; at: number };
  private readonly ended = new AbortController();
  private campaign?: Promise<void>;
  private readonly path: string;

  constructor(
    private readonly api: ManagementApi,
    private readonly candidacy: Candidacy,
  ) {
    this.path = `/apis/coordination.k8s.io/v1/namespaces/${encodeURIComponent(candidacy.namespace)}/leases`;
  }

  /** It ends well before another may take the Lease. */
  get isLeading(): boolean {
    return !this.ended.signal.aborted && performance.now() - this.renewedAt < (this.candidacy.durationMs * 2) / 3;
  }

  /** The first attempt's failure is the caller's to report. */
  async start(onLead: () => void, warn: (message: string) => void): Promise<void> {
    const attempt = async (): Promise<void> => {
      const began = performance.now();
      const holds = await this.hold().catch((error: unknown) => {
        if (hasStatus(error, 409)) return false;
        throw error;
      });
      const led = this.isLeading;
      this.renewedAt = holds ? began : -Infinity;
      if (this.isLeading && !led) onLead();
    };
    await attempt();
    this.campaign = this.repeat(attempt, warn);
  }

  /** Lets another lead at once. */
  async resign(): Promise<void> {
    this.ended.abort();
    await this.campaign;
    const lease = await this.read();
    if (lease?.spec?.holderIdentity === this.candidacy.identity)
      await this.write({ ...lease, spec: { ...lease.spec, holderIdentity: '' } });
  }

  private async repeat(attempt: () => Promise<void>, warn: (message: string) => void): Promise<void> {
    const { signal } = this.ended;
    let isFailing = false;
    while (await sleep(this.candidacy.durationMs / 5, true, { signal }).catch(() => false)) {
      try {
        await attempt();
        isFailing = false;
      } catch (error) {
        if (!isFailing) warn(`The Lease cannot be held: ${messageOf(error)}`);
        isFailing = true;
      }
    }
  }

  private async hold(): Promise<boolean> {
    const { name, identity, durationMs } = this.candidacy;
    const lease = (await this.read()) ?? { metadata: { name } };
    const { holderIdentity, leaseDurationSeconds = 0, leaseTransitions = -1 } = lease.spec ?? {};
    const version = lease.metadata.resourceVersion;
    if (this.seen === undefined || this.seen.version !== version) this.seen = { version, at: performance.now() };
    const isOwn = holderIdentity === identity;
    if (holderIdentity && !isOwn && performance.now() - this.seen.at < leaseDurationSeconds * 1000) return false;

    const taken = !isOwn && {
      holderIdentity: identity,
      acquireTime: microTime(),
      leaseTransitions: leaseTransitions + 1,
    };
    const renewed = { renewTime: microTime(), leaseDurationSeconds: Math.ceil(durationMs / 1000) };
    await this.write({ ...lease, spec: { ...lease.spec, ...taken, ...renewed } });
    return true;
  }

  private read(): Promise<Lease | undefined> {
    const { name, durationMs } = this.candidacy;
    return this.api
      .send<Lease>('GET', `${this.path}/${name}`, { timeoutMs: Math.ceil(durationMs / 3) })
      .catch(ignoring(404));
  }

  private async write(body: Lease): Promise<void> {
    const [method, path] = body.metadata.resourceVersion
      ? ['PUT', `${this.path}/${body.metadata.name}`]
      : ['POST', this.path];
    await this.api.send(method, path, { body, timeoutMs: Math.ceil(this.candidacy.durationMs / 3) });
  }
}
