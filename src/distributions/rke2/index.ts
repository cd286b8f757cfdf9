import { rancherDistribution } from '../rancher/index.js';

export const rke2 = rancherDistribution({
  name: 'rke2',
  supervisorPort: '9345',
  lacks: ['https-listen-port', 'supervisor-port', 'vpn-auth-file', 'flannel-conf', 'flannel-cni-conf'],
  packagedManifests: ['rke2-*.yaml'],
});
