import type { KubernetesContents } from '../../model/kubernetes.js';
import { valueOfRecord } from './etcd-schema.js';
import { versionOfKubeadmConfig, versionOfServer } from './kubernetes-objects.js';

export const DEFAULT_PREFIX = '/registry';
const BOOTSTRAP = '/bootstrap/';
const ENCRYPTED = 'k8s:enc:';
const NODES = '/minions/';
const KUBEADM_CONFIG = '/configmaps/kube-system/kubeadm-config';
/** Every cluster has it, so it gives away a custom `--etcd-prefix`. */
const SYSTEM_NAMESPACE = '/namespaces/kube-system';
/** Twice the nodes that Kubernetes supports. Some other program's keys may look like theirs. */
const MAX_KEPT = 10_000;
const SLASH = '/'.charCodeAt(0);

/** This runs for every revision in a file, where making a string or calling Buffer's methods would show. */
export function hasAt(bytes: Buffer, at: number, text: string): boolean {
  for (let index = 0; index < text.length; index++) if (bytes[at + index] !== text.charCodeAt(index)) return false;
  return true;
}

function endsWith(key: Buffer, text: string): boolean {
  return hasAt(key, key.length - text.length, text);
}

function isNode(key: Buffer): boolean {
  let name = key.length;
  while (name > 0 && key[name - 1] !== SLASH) name--;
  return hasAt(key, name - NODES.length, NODES);
}

/** Follows the few keys that say which Kubernetes cluster a database holds, through their puts and deletes. */
export class KubernetesKeys {
  /** The live ones, each with the version that its value names. */
  private readonly kept = new Map<string, string | undefined>();
  private sawEncrypted = false;

  see(key: Buffer, record: Buffer, live: boolean): void {
    if (key[0] !== SLASH) return;
    this.sawEncrypted ||= hasAt(valueOfRecord(record), 0, ENCRYPTED);
    const versionOf = isNode(key) ? versionOfServer : endsWith(key, KUBEADM_CONFIG) && versionOfKubeadmConfig;
    if (!versionOf && !endsWith(key, SYSTEM_NAMESPACE) && !hasAt(key, 0, BOOTSTRAP)) return;
    const name = key.toString();
    if (!live) this.kept.delete(name);
    else if (this.kept.size < MAX_KEPT || this.kept.has(name)) {
      this.kept.set(name, versionOf ? versionOf(valueOfRecord(record)) : undefined);
    }
  }

  /** The API server's `--etcd-prefix`. `hasDefault`: there are live keys under the usual one. */
  prefix(hasDefault: boolean): string | undefined {
    if (this.kept.has(DEFAULT_PREFIX + SYSTEM_NAMESPACE)) return DEFAULT_PREFIX;
    const custom = [...this.kept.keys()].find((key) => key.endsWith(SYSTEM_NAMESPACE));
    return custom?.slice(0, -SYSTEM_NAMESPACE.length) ?? (hasDefault ? DEFAULT_PREFIX : undefined);
  }

  contents(prefix: string): KubernetesContents {
    const nodes = this.namesUnder(prefix + NODES);
    const oldest = nodes
      .flatMap((node) => this.kept.get(prefix + NODES + node) ?? [])
      .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
      .at(0);
    const version = this.kept.get(prefix + KUBEADM_CONFIG) ?? oldest;
    return {
      ...(version && { version }),
      nodes,
      tokenHashes: this.namesUnder(BOOTSTRAP),
      ...(prefix !== DEFAULT_PREFIX && { etcdPrefix: prefix }),
      ...(this.sawEncrypted && { encrypted: true }),
    };
  }

  private namesUnder(folder: string): string[] {
    return [...this.kept.keys()].flatMap((key) => (key.startsWith(folder) ? key.slice(folder.length) : [])).sort();
  }
}
