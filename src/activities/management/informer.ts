import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalJson } from '../../model/digest.js';
import { messageOf } from '../../model/errors.js';
import type { AnyObject, ObjectKind } from '../../model/management/objects.js';
import { pathOf, type ManagementApi } from '../management-api/api.js';

/** The server is asked to end each watch after this long. One that lasts much longer has been lost in silence. */
const WATCH_SECONDS = 60;
const LOST_AFTER_MS = (WATCH_SECONDS + 10) * 1000;
const PAUSES_MS = { first: 100, longest: 2000 };

export interface Source {
  kind: ObjectKind;
  namespace?: string;
  selectors: Record<string, string>;
}

export interface Listener {
  replace(all: AnyObject[]): void;
  put(object: AnyObject): void;
  remove(object: AnyObject): void;
  warn(message: string): void;
}

/** Drops what is often most of an object, and of no use here. */
export function lighten<One extends AnyObject>(object: One): One {
  delete (object.metadata as { managedFields?: unknown }).managedFields;
  delete object.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  // With the uid as salt, since it goes into a digest that anyone who sees a status could search for a password.
  if (object.kind === 'Secret')
    object.fingerprint = createHash('sha256')
      .update(canonicalJson([object.metadata.uid, object.data]))
      .digest('hex');
  return object;
}

/**
 * Lists and watches for good. After any error it lists again, since the API server may have come back from a restore.
 * The library's own informer stops at a lost connection, and cannot say whether it is up to date.
 */
export class Informer {
  /** It has listed, and its watch has not failed since. */
  isFresh = false;
  private lastFault?: string;

  constructor(
    private readonly api: ManagementApi,
    readonly source: Source,
    private readonly listener: Listener,
  ) {}

  /** The first listing, whose failure is the caller's to report. It goes on all the same. */
  async start(): Promise<void> {
    const listing = this.list();
    void listing.catch(() => undefined).then((version) => this.keepUp(version));
    await listing;
  }

  private async list(): Promise<string> {
    const { kind, namespace, selectors } = this.source;
    const { items, resourceVersion } = await this.api.list(kind, namespace, selectors, lighten);
    this.isFresh = true;
    this.listener.replace(items);
    return resourceVersion;
  }

  private async keepUp(version: string | undefined): Promise<never> {
    for (let pauseMs = PAUSES_MS.first; ; await sleep(pauseMs * (0.5 + Math.random()))) {
      try {
        version = await this.watch(version ?? (await this.list()));
        [pauseMs, this.lastFault] = [PAUSES_MS.first, undefined];
      } catch (error) {
        [this.isFresh, version, pauseMs] = [false, undefined, Math.min(2 * pauseMs, PAUSES_MS.longest)];
        const fault = messageOf(error);
        if (fault !== this.lastFault) this.listener.warn(`Lost the watch of kind ${this.source.kind}: ${fault}`);
        this.lastFault = fault;
      }
    }
  }

  /** Gives the version to go on from, once the server has ended the watch. */
  private async watch(from: string): Promise<string> {
    const { Watch } = await import('@kubernetes/client-node');
    const { kind, namespace, selectors } = this.source;
    const query = { ...selectors, resourceVersion: from, allowWatchBookmarks: true, timeoutSeconds: WATCH_SECONDS };
    let [version, isOver] = [from, false];
    let watching: Promise<AbortController> | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<string>((resolve, reject) => {
        const hear = (type: string, object: AnyObject & { message?: string }): void => {
          // Such as 410 Gone.
          if (type === 'ERROR') return reject(new Error(object.message));
          if (isOver) return;
          version = object.metadata.resourceVersion;
          if (type !== 'BOOKMARK') this.listener[type === 'DELETED' ? 'remove' : 'put'](lighten(object));
        };
        timer = setTimeout(() => reject(new Error('it went silent')), LOST_AFTER_MS);
        watching = new Watch(this.api.config).watch(pathOf(kind, namespace), query, hear, (error: Error | null) =>
          error ? reject(error) : resolve(version),
        );
        watching.catch(reject);
      });
    } finally {
      isOver = true;
      clearTimeout(timer);
      watching?.then((request) => request.abort()).catch(() => undefined);
    }
  }
}
