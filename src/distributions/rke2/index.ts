import { rancherDistribution } from '../rancher/index.js';

export const rke2 = rancherDistribution({ name: 'rke2', supervisorPort: '9345', packagedManifests: ['rke2-*.yaml'] });
