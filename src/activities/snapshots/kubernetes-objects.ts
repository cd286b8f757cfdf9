// The little that is read of Kubernetes' objects, which etcd holds as protobuf, as JSON, or encrypted.
import { fieldAt, mapOf } from './protobuf.js';

const PROTOBUF_MAGIC = 'k8s\0';
/** Field numbers, from the generated.proto files of k8s.io/apimachinery and k8s.io/api. */
const FIELD = {
  typeMeta: 1,
  apiVersion: 1,
  kind: 2,
  raw: 2,
  metadata: 1,
  labels: 11,
  status: 3,
  nodeInfo: 7,
  kubeletVersion: 7,
  data: 2,
};
const SERVER_ROLES = ['control-plane', 'master', 'etcd'].map((role) => `node-role.kubernetes.io/${role}`);

interface JsonObject {
  apiVersion?: unknown;
  kind?: unknown;
  metadata?: { labels?: Record<string, unknown> };
  status?: { nodeInfo?: { kubeletVersion?: unknown } };
  data?: Record<string, unknown>;
}

function protobufOf(value: Buffer, field = FIELD.raw): Buffer | undefined {
  const isProtobuf = value.toString('latin1', 0, PROTOBUF_MAGIC.length) === PROTOBUF_MAGIC;
  return isProtobuf ? fieldAt(value.subarray(PROTOBUF_MAGIC.length), field) : undefined;
}

function jsonOf(value: Buffer): JsonObject | undefined {
  try {
    return value.toString('latin1', 0, 1) === '{' ? (JSON.parse(value.toString()) as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

function plainVersion(text: unknown): string | undefined {
  return typeof text === 'string' ? /^v?([0-9]+\.[0-9]+\.[0-9]+[\w.+-]*)$/.exec(text)?.[1] : undefined;
}

/** The kubelet's version, if the Node is one of the control plane. */
export function versionOfServer(node: Buffer): string | undefined {
  const message = protobufOf(node);
  const json = jsonOf(node);
  const labels = json?.metadata?.labels ?? mapOf(fieldAt(message, FIELD.metadata), FIELD.labels);
  if (!SERVER_ROLES.some((role) => labels[role] !== undefined)) return undefined;
  const reported = fieldAt(message, FIELD.status, FIELD.nodeInfo, FIELD.kubeletVersion)?.toString();
  return plainVersion(reported ?? json?.status?.nodeInfo?.kubeletVersion);
}

export function versionOfKubeadmConfig(configMap: Buffer): string | undefined {
  const { ClusterConfiguration: yaml } = jsonOf(configMap)?.data ?? mapOf(protobufOf(configMap), FIELD.data);
  return typeof yaml === 'string' ? plainVersion(/^kubernetesVersion: *["']?([^\s"']+)/m.exec(yaml)?.[1]) : undefined;
}

/** Undefined for what is not a readable object. */
export function typeOfObject(value: Buffer): { apiVersion: string; kind: string } | undefined {
  const typeMeta = protobufOf(value, FIELD.typeMeta);
  const { apiVersion, kind } = jsonOf(value) ?? {
    apiVersion: fieldAt(typeMeta, FIELD.apiVersion)?.toString(),
    kind: fieldAt(typeMeta, FIELD.kind)?.toString(),
  };
  return typeof apiVersion === 'string' && typeof kind === 'string' ? { apiVersion, kind } : undefined;
}

/** Empty for the core group, and undefined for what is not a readable object. */
export function groupOfObject(value: Buffer): string | undefined {
  const apiVersion =
    fieldAt(protobufOf(value, FIELD.typeMeta), FIELD.apiVersion)?.toString() ?? jsonOf(value)?.apiVersion;
  return typeof apiVersion === 'string' ? (apiVersion.split('/').at(-2) ?? '') : undefined;
}
