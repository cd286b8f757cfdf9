import type { Site } from '../../model/hosted/record.js';
import { nameOfPart } from '../../modules/objects.js';
import {
  chooseServerUrl,
  hostnameOf,
  renderKubeconfig,
  type AdminKubeconfig,
} from '../certificates/admin-kubeconfig.js';
import { validityOf } from '../local/pem.js';
import { adminOf } from './reach.js';

export async function hostedKubeconfig(site: Site, wanted: string | undefined): Promise<AdminKubeconfig> {
  const admin = await adminOf(site);
  const server = chooseServerUrl(wanted, admin.server, hostnameOf(admin.server), new URL(admin.server).port);
  return {
    host: `the Secret ${nameOfPart(site, 'kubeconfig')}`,
    server,
    notAfter: validityOf(site.name, admin.cert)?.notAfter,
    document: renderKubeconfig(site.name, { ...admin, server }),
    passedOver: [],
  };
}
