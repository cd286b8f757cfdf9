// Builds the images that the systemd tests would otherwise wait for. `make test` runs this beside its other tests.
import { PACKAGES } from './kubeadm/node.js';
import { obstacle } from './systemd/index.js';
import { ensureImage } from './systemd/machine.js';

if (!obstacle()) for (const packages of [[], PACKAGES]) await ensureImage(packages);
