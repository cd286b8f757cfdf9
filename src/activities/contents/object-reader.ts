import { parseDocument } from 'yaml';
import { quoted } from '../../model/documents/suggest.js';
import { nameOf, type ObjectName } from '../../model/contents/items.js';
import type { DecodedObject } from '../../model/contents/objects.js';
import { apiRootOf, groupOf } from '../../model/kube-object.js';
import { RefloatError, type Finding } from '../../model/errors.js';
import { listOf } from '../../model/units.js';
import { openSealed, parseRules, type Rules } from '../backups/encryption/configuration.js';
import { typeOfObject } from '../snapshots/kubernetes-objects.js';
import { sealOf } from '../snapshots/stored-samples.js';
import { inParallel } from '../store/in-parallel.js';
import { findPrograms } from './programs.js';
import type { ScratchApi } from './scratch-api.js';
import type { Stored } from './select.js';

const AT_ONCE = 8;

/** Why a value gives no object. */
export interface Unread {
  isSealed: boolean;
  /** Completes "it is …". */
  reason: string;
}

export type Reading = Stored & ({ object: DecodedObject; unread?: undefined } | { object?: undefined; unread: Unread });

export interface ReaderSettings {
  configurations: Rules[];
  kubernetesVersion?: string;
  signal?: AbortSignal;
}

export function rulesIn(text: string, file: string): Rules {
  const rules = parseRules(text);
  if (rules) return rules;
  // Only the place is told, since the parser's message would quote a key.
  const line = parseDocument(text, { logLevel: 'error' }).errors[0]?.linePos?.[0].line;
  const fault = line
    ? `line ${line} is not YAML`
    : 'it needs `resources`, each with `providers` whose keys have a name and a secret';
  throw new RefloatError({
    code: 'ENCRYPTION_CONFIG_UNREADABLE',
    message: `${file} is not a valid EncryptionConfiguration: ${fault}.`,
    remedy: "Give a copy of the file that the API server's --encryption-provider-config names.",
  });
}

export function describeSeal(value: Buffer): string | undefined {
  const seal = sealOf(value);
  if (seal?.provider === 'kms') return `the KMS ${seal.version} provider ${quoted(seal.keyName)}`;
  return seal && `the ${seal.provider} key ${quoted(seal.keyName)}`;
}

/** One finding for each reason. */
export function unreadFindings(readings: Reading[]): Finding[] {
  const byReason = new Map<string, Unread & { names: string[] }>();
  for (const { item, unread } of readings) {
    if (!unread) continue;
    if (!byReason.has(unread.reason)) byReason.set(unread.reason, { ...unread, names: [] });
    byReason.get(unread.reason)!.names.push(nameOf(item));
  }
  return [...byReason.values()].map(({ isSealed, reason, names }) => {
    const message = `${listOf(names)} ${names.length === 1 ? 'is' : 'are'} ${reason}.`;
    const narrow = 'choose other objects with --only.';
    return isSealed
      ? {
          code: 'OBJECT_ENCRYPTED',
          message,
          remedy: `Give the keys of that time with --encryption-config, or ${narrow}`,
        }
      : {
          code: 'OBJECT_UNDECODABLE',
          message,
          remedy: `Use the kube-apiserver of the snapshot's version, or ${narrow}`,
        };
  });
}

function objectIn(json: string): DecodedObject | undefined {
  const object = JSON.parse(json) as Partial<DecodedObject>;
  return typeof object.metadata?.name === 'string' ? (object as DecodedObject) : undefined;
}

/** Turns stored values into objects. It starts a scratch API server when the first one needs it. */
export class ObjectReader {
  private api?: Promise<ScratchApi>;
  private count = 0;

  constructor(private readonly settings: ReaderSettings) {}

  static async with<T>(settings: ReaderSettings, use: (reader: ObjectReader) => Promise<T>): Promise<T> {
    const reader = new ObjectReader(settings);
    return use(reader).finally(async () => (await reader.api?.catch(() => undefined))?.close());
  }

  /** Each must be an object's. */
  readAll(stored: Stored[]): Promise<Reading[]> {
    return inParallel(stored, (one) => this.read(one), AT_ONCE);
  }

  private async read(stored: Stored): Promise<Reading> {
    this.settings.signal?.throwIfAborted();
    const seal = describeSeal(stored.value);
    const plain = seal ? openSealed(this.settings.configurations, stored.key, stored.value) : stored.value;
    if (!plain) {
      const why = seal?.includes('KMS') ? 'which only that KMS can open' : 'which is not at hand';
      return { ...stored, unread: { isSealed: true, reason: `encrypted at rest with ${seal}, ${why}` } };
    }
    const object = await this.decode(stored.item.object!, plain);
    return typeof object === 'string'
      ? { ...stored, unread: { isSealed: false, reason: object } }
      : { ...stored, object };
  }

  /** A string says why not. */
  private async decode({ resource, namespace }: ObjectName, value: Buffer): Promise<DecodedObject | string> {
    const noObject = 'not stored as a Kubernetes object';
    const type = typeOfObject(value);
    if (!type) return noObject;
    const group = groupOf(type.apiVersion);
    Object.assign(resource, { kind: resource.kind ?? type.kind, group: resource.group ?? group });

    // Definitions are stored in a version that is no longer served, and that differs from the one that is.
    if (value.toString('latin1', 0, 1) === '{' && group !== 'apiextensions.k8s.io') {
      const object = objectIn(value.toString());
      // Its versions have the same fields, and an API server that saw one would dial it.
      if (object && group === 'apiregistration.k8s.io') object.apiVersion = `${group}/v1`;
      return object ?? noObject;
    }

    const api = await (this.api ??= this.start());
    // Under another name, since the server keeps some objects of its own up to date.
    const name = `refloat-${this.count++}`;
    const key = ['/registry', resource.folder, namespace && 'refloat', name].filter(Boolean).join('/');
    const tail = [namespace && 'namespaces/refloat', resource.plural, name].filter(Boolean).join('/');
    let reply = await api.read(key, value, `${apiRootOf(type.apiVersion)}/${tail}`);
    if (reply.status === 404 && group !== '') {
      const preferred = await preferredVersionOf(api, group);
      if (preferred) reply = await api.read(key, value, `${apiRootOf(preferred)}/${tail}`);
    }
    if (reply.status === 404) return `of a kind that the scratch API server does not serve (${type.apiVersion})`;
    // The server's own message may quote the value.
    return (reply.status === 200 && objectIn(reply.answer)) || 'damaged, or in a form that the API server cannot read';
  }

  private async start(): Promise<ScratchApi> {
    const { kubernetesVersion, signal } = this.settings;
    const [programs, { ScratchApi }] = await Promise.all([findPrograms(kubernetesVersion), import('./scratch-api.js')]);
    return ScratchApi.start(programs, signal);
  }
}

async function preferredVersionOf(api: ScratchApi, group: string): Promise<string | undefined> {
  const { status, answer } = await api.get(`/apis/${encodeURIComponent(group)}`);
  if (status !== 200) return undefined;
  return (JSON.parse(answer) as { preferredVersion?: { groupVersion: string } }).preferredVersion?.groupVersion;
}
