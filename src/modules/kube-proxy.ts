import { digestOf } from '../model/digest.js';
import { ANNOTATIONS } from '../model/management/names.js';
import { asYaml, JOINERS } from './bootstrap.js';
import type { Module, Plane } from './module.js';
import { account, grant, inside, KINDS, mayRead, urlOf } from './objects.js';

const FOLDER = '/var/lib/kube-proxy';
const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const LABELS = { 'k8s-app': 'kube-proxy' };

/** It cannot reach the API by the Service that it has yet to set up. */
function filesOf(plane: Plane): Record<string, string> {
  const { spec, facts } = plane;
  const cluster = { server: urlOf(facts.address!, facts.port!), 'certificate-authority': `${ACCOUNT_FOLDER}/ca.crt` };
  return {
    'config.conf': asYaml(plane, {
      apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
      kind: 'KubeProxyConfiguration',
      clientConnection: { kubeconfig: `${FOLDER}/kubeconfig.conf` },
      clusterCIDR: spec.network!.pods,
    }),
    'kubeconfig.conf': asYaml(plane, {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'default', cluster }],
      users: [{ name: 'default', user: { tokenFile: `${ACCOUNT_FOLDER}/token` } }],
      contexts: [{ name: 'default', context: { cluster: 'default', user: 'default' } }],
      'current-context': 'default',
    }),
  };
}

function podOf({ images }: Plane): object {
  const container = {
    name: 'kube-proxy',
    image: images.kubeProxy,
    command: ['/usr/local/bin/kube-proxy', `--config=${FOLDER}/config.conf`, '--hostname-override=$(NODE_NAME)'],
    env: [{ name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
    securityContext: { privileged: true },
    volumeMounts: [
      { name: 'config', mountPath: FOLDER },
      { name: 'lock', mountPath: '/run/xtables.lock' },
      { name: 'modules', mountPath: '/lib/modules', readOnly: true },
    ],
  };
  return {
    serviceAccountName: 'kube-proxy',
    priorityClassName: 'system-node-critical',
    hostNetwork: true,
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ operator: 'Exists' }],
    containers: [container],
    volumes: [
      { name: 'config', configMap: { name: 'kube-proxy' } },
      { name: 'lock', hostPath: { path: '/run/xtables.lock', type: 'FileOrCreate' } },
      { name: 'modules', hostPath: { path: '/lib/modules' } },
    ],
  };
}

export const kubeProxy: Module = {
  name: 'kube-proxy',
  title: 'kube-proxy',
  needs: ['bootstrap'],
  place: 'hosted',
  isOn: ({ addons }) => addons?.kubeProxy !== false,

  render(plane) {
    const data = filesOf(plane);
    const metadata = { labels: LABELS, annotations: { [ANNOTATIONS.settings]: digestOf(data) } };
    const spec = { selector: { matchLabels: LABELS }, template: { metadata, spec: podOf(plane) } };
    return [
      inside(KINDS.account, 'kube-system/kube-proxy', {}),
      grant('kubeadm:node-proxier', 'system:node-proxier', [account('kube-proxy')]),
      inside(KINDS.configMap, 'kube-system/kube-proxy', { data }),
      ...mayRead('kube-system/kube-proxy', 'kube-proxy', [JOINERS]),
      inside(KINDS.daemonSet, 'kube-system/kube-proxy', { spec }, LABELS),
    ];
  },
};
