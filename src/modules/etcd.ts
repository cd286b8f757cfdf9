import { valueAt } from '../model/documents/problem.js';
import { isReadyPod, type KubeObject } from '../model/kube-object.js';
import { ANNOTATIONS } from '../model/management/names.js';
import { quorumOf } from '../model/quorum.js';
import type { Module, Plane } from './module.js';
import { KINDS, labelsOf, managed, nameOfPart, problem } from './objects.js';
import { ETCD_PORTS, etcdMembersOf } from './services.js';
import { budgetOf, checkOwnedFlags, lackOfPods, podsOf, SECRETS_DIR, statusOfPods, type Program } from './workload.js';

/** For a restarted member to be found by its peers and the API servers, before the next one stops. */
const SETTLE_SECONDS = 5;
const VOLUME = '/var/lib/etcd';
const OWNED = /^(name|data-dir|wal-dir|config-file|force-new-cluster|initial-.*|listen-.*|.*(-file|client-cert-auth))$/;

function programOf(plane: Plane): Program {
  const { namespace, record } = plane;
  const hostOf = (pod: string): string => `https://${pod}.${namespace}.svc`;
  const pods = etcdMembersOf(plane).map((part) => nameOfPart(plane, part));
  const tls = ['', 'peer-'].flatMap((side): [string, string][] => [
    [`${side}cert-file`, `${SECRETS_DIR}/etcd/member.crt`],
    [`${side}key-file`, `${SECRETS_DIR}/etcd/member.key`],
    [`${side}trusted-ca-file`, `${SECRETS_DIR}/etcd/member-ca.crt`],
    [`${side}client-cert-auth`, 'true'],
  ]);
  const own = {
    name: '$(POD)',
    'advertise-client-urls': `${hostOf('$(POD)')}:${ETCD_PORTS.client}`,
    'initial-advertise-peer-urls': `${hostOf('$(POD)')}:${ETCD_PORTS.peer}`,
  };
  return {
    module: 'etcd',
    component: 'etcd',
    command: 'etcd',
    flags: {
      ...own,
      'data-dir': `${VOLUME}/data`,
      'initial-cluster': pods.map((pod) => `${pod}=${hostOf(pod)}:${ETCD_PORTS.peer}`).join(','),
      'initial-cluster-token': record.clusterId,
      'listen-client-urls': `https://0.0.0.0:${ETCD_PORTS.client}`,
      'listen-peer-urls': `https://0.0.0.0:${ETCD_PORTS.peer}`,
      'listen-metrics-urls': `http://0.0.0.0:${ETCD_PORTS.metrics}`,
      ...Object.fromEntries(tls),
      // A pod's address is in no certificate. Only this cluster's members and API servers have one from this CA.
      'experimental-peer-skip-client-san-verification': 'true',
      'experimental-watch-progress-notify-interval': '5s',
      'snapshot-count': '10000',
    },
    expanded: Object.keys(own),
    secrets: { etcd: 'all' },
    requests: { cpu: '100m', memory: '100Mi' },
    // An alarm or a lost quorum is not mended by a restart.
    probe: {
      port: ETCD_PORTS.metrics,
      scheme: 'HTTP',
      ready: '/health?exclude=NOSPACE',
      live: '/health?exclude=NOSPACE&exclude=CORRUPT&serializable=true',
    },
    container: {
      env: [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
      volumeMounts: [{ name: 'data', mountPath: VOLUME }],
    },
  };
}

/** One that serves goes only while all do. One that does not serve, or trusts a CA that is gone, costs no vote. */
function membersToReplace(set: KubeObject, pods: KubeObject[]): KubeObject[] {
  const { observedGeneration, updateRevision } = (set.status ?? {}) as {
    observedGeneration?: number;
    updateRevision?: string;
  };
  if (observedGeneration !== set.metadata.generation) return [];
  const authority = valueAt(set, ['spec', 'template', 'metadata', 'annotations', ANNOTATIONS.authority]);
  const old = pods.filter(
    ({ metadata }) => !metadata.deletionTimestamp && metadata.labels?.['controller-revision-hash'] !== updateRevision,
  );
  const idle = old.filter((pod) => !isReadyPod(pod) || pod.metadata.annotations?.[ANNOTATIONS.authority] !== authority);
  if (idle.length > 0) return idle;
  const counts = [pods.filter(isReadyPod).length, valueAt(set, ['status', 'availableReplicas'])];
  return counts.every((count) => count === valueAt(set, ['spec', 'replicas'])) ? old.slice(-1) : [];
}

export const ownEtcd: Module = {
  name: 'etcd',
  title: 'etcd',
  needs: ['pki'],
  place: 'management',
  isOn: ({ etcdRef }) => etcdRef === undefined,
  defaults: ({ etcd, etcdRef }) =>
    etcdRef ? {} : { etcd: { replicas: 1, ...etcd, storage: { size: '8Gi', ...etcd?.storage } } },
  fixed: ['etcd.replicas', 'etcd.storage.size', 'etcd.storage.className'],

  checkCreate(spec) {
    if (spec.etcd && spec.etcdRef)
      return [problem('FIELD_CONFLICT', 'spec.etcd', 'has no effect beside spec.etcdRef', 'Remove one.')];
    const why = 'must be odd, since one member more survives no more failures';
    const even =
      (spec.etcd?.replicas ?? 1) % 2 === 0
        ? [problem('FIELD_INVALID', 'spec.etcd.replicas', why, 'Make it 1, 3 or 5.')]
        : [];
    return [...even, ...checkOwnedFlags(spec, 'etcd', OWNED)];
  },

  render(plane) {
    const { size, className } = plane.spec.etcd!.storage!;
    const claim = {
      metadata: { name: 'data', labels: labelsOf(plane, 'etcd') },
      spec: { accessModes: ['ReadWriteOnce'], storageClassName: className, resources: { requests: { storage: size } } },
    };
    const spec = {
      ...podsOf(plane, programOf(plane)),
      serviceName: nameOfPart(plane, 'etcd'),
      minReadySeconds: SETTLE_SECONDS,
      podManagementPolicy: 'Parallel',
      // Kubernetes' own rollout would stop a member while another is down.
      updateStrategy: { type: 'OnDelete' },
      volumeClaimTemplates: [claim],
    };
    return [managed(KINDS.statefulSet, plane, 'etcd', { spec }), budgetOf(plane, 'etcd', 'etcd')];
  },

  lack: lackOfPods,
  replace: membersToReplace,
  serves: (live) => statusOfPods(live).readyReplicas >= quorumOf(statusOfPods(live).replicas),
  status: statusOfPods,
  cleanUp: [KINDS.budget, KINDS.statefulSet, KINDS.pod, KINDS.claim],
};

/** It renders nothing. Its activity gives the cluster a user and a role in the EtcdCluster, and takes them away. */
export const sharedEtcd: Module = {
  name: 'shared-etcd',
  title: 'its account in etcd',
  needs: ['pki'],
  place: 'management',
  isOn: ({ etcdRef }) => etcdRef !== undefined,
  fixed: ['etcdRef.name'],
};
