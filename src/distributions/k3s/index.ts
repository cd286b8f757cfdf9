import { rancherDistribution } from '../rancher/index.js';

const PACKAGED = ['ccm', 'coredns', 'local-storage', 'rolebindings', 'runtimes', 'traefik'];

export const k3s = rancherDistribution({
  name: 'k3s',
  lacks: [
    'cloud-provider-name',
    'cloud-provider-config',
    'node-name-from-cloud-provider-metadata',
    'audit-policy-file',
    'pod-security-admission-config-file',
  ],
  packagedManifests: PACKAGED.map((name) => `${name}.yaml`),
});
