import { judgeCertificates, type CertificateReport } from '../../model/certificates/inventory.js';
import { membersOnly, type PooledTarget } from '../../model/spares.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { SshPool } from '../ssh/pool.js';
import { takeInventory } from './inventory.js';

/** Looks at the hosts' files, and changes nothing. */
export async function checkCertificates(target: PooledTarget, within: string): Promise<CertificateReport> {
  const { name, workers, layout } = target;
  const pool = new SshPool();
  try {
    // A spare has no certificates to look at.
    const { hosts } = target.pool ? membersOnly(target, await surveyHosts(pool, surveyOf(target))) : target;
    const [server, worker] = await Promise.all([
      takeInventory(pool, { hosts, role: 'server', layout }),
      takeInventory(pool, { hosts: workers, role: 'worker', layout }),
    ]);
    return judgeCertificates(name, { server, worker }, within);
  } finally {
    await pool.close();
  }
}
