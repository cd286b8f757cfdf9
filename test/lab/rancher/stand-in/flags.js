// The flags of each command. A word is `name|alias`, then `?` for a switch or `*` for a list, then `=VARIABLE`.
import { byProduct, P } from './product.js';

const COMMON = 'config|c=CONFIG_FILE debug?=DEBUG data-dir|d=DATA_DIR log|l alsologtostderr? v vmodule';
const CLIENT = 'server|s=URL token|t=TOKEN';
const NODE = `${COMMON} ${CLIENT} token-file=TOKEN_FILE node-name=NODE_NAME node-ip|i* node-external-ip* node-label*
  node-taint* kubelet-arg* kube-proxy-arg* selinux? snapshotter protect-kernel-defaults? private-registry resolv-conf
  container-runtime-endpoint lb-server-port bind-address
  ${byProduct({ rke2: 'profile cloud-provider-name', k3s: 'flannel-iface docker? prefer-bundled-bin?' })}`;
const S3 = `s3? s3-endpoint s3-endpoint-ca s3-skip-ssl-verify? s3-access-key s3-secret-key s3-session-token s3-bucket
  s3-region s3-folder s3-proxy s3-config-secret s3-insecure? s3-timeout`.split(/\s+/);
const SERVER = `${NODE} agent-token=AGENT_TOKEN agent-token-file=AGENT_TOKEN_FILE tls-san* advertise-address
  cluster-cidr* service-cidr* cluster-dns* cluster-domain write-kubeconfig|o write-kubeconfig-mode=KUBECONFIG_MODE
  cluster-reset?=CLUSTER_RESET cluster-reset-restore-path disable* disable-etcd? disable-apiserver? disable-scheduler?
  disable-controller-manager? disable-cloud-controller? disable-kube-proxy? secrets-encryption? system-default-registry
  etcd-arg* kube-apiserver-arg* kube-scheduler-arg* kube-controller-manager-arg* etcd-expose-metrics?
  etcd-disable-snapshots? etcd-snapshot-name etcd-snapshot-schedule-cron etcd-snapshot-retention etcd-snapshot-dir
  etcd-snapshot-compress? ${S3.map((word) => `etcd-${word}`).join(' ')}
  ${byProduct({ rke2: 'cni*', k3s: 'cluster-init?=CLUSTER_INIT flannel-backend disable-network-policy?' })}`;
const SNAPSHOT = `${COMMON} node-name=NODE_NAME etcd-server etcd-token|t name etcd-snapshot-dir|dir output|o
  etcd-snapshot-compress|snapshot-compress? etcd-snapshot-retention|snapshot-retention
  ${S3.map((word) => `etcd-${word.replace('?', '')}|${word}`).join(' ')}`;

const WORDS = {
  server: SERVER,
  agent: NODE,
  'etcd-snapshot': SNAPSHOT,
  certificate: COMMON,
  token: `${COMMON} ${CLIENT} new-token`,
};

export const flagsOf = (command) =>
  WORDS[command].split(/\s+/).map((word) => {
    const [, names, kind, variable] = /^([^?*=]+)([?*]?)(?:=(.*))?$/.exec(word);
    return {
      names: names.split('|'),
      isSwitch: kind === '?',
      isList: kind === '*',
      variable: variable && `${P.toUpperCase()}_${variable}`,
    };
  });
