import { rancherDistribution } from '../rancher/index.js';

const PACKAGED = ['ccm', 'coredns', 'local-storage', 'rolebindings', 'runtimes', 'traefik'];

export const k3s = rancherDistribution({ name: 'k3s', packagedManifests: PACKAGED.map((name) => `${name}.yaml`) });
