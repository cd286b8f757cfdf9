import { judgeCertificates, type CertificateReport } from '../../model/certificates.js';
import type { Target } from '../../model/resources.js';
import { SshPool } from '../ssh/pool.js';
import { takeInventory } from './inventory.js';

/** Looks at every host's files, and changes nothing. */
export async function checkCertificates(target: Target, within: string): Promise<CertificateReport> {
  const { name, hosts, workers, layout } = target;
  const pool = new SshPool();
  try {
    const [server, worker] = await Promise.all([
      takeInventory(pool, { hosts, role: 'server', layout }),
      takeInventory(pool, { hosts: workers, role: 'worker', layout }),
    ]);
    return judgeCertificates(name, { server, worker }, within);
  } finally {
    await pool.close();
  }
}
