import { readFile } from 'node:fs/promises';
import { machine } from 'node:os';
import type { Lender } from '../../model/checks/tools.js';
import type { WorkerFacts } from '../../model/situation.js';
import { firstCertificateSha256 } from './pem.js';
import { foldersIn, restoreToolsIn } from './programs.js';
import { whoAmI } from './who.js';
import { confinement } from './trust.js';

const POD_CA_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/ca.crt';

const readOrEmpty = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');

export async function describeWorker(): Promise<Omit<WorkerFacts, 'searchAttributes'>> {
  const cgroups = await readOrEmpty('/proc/self/cgroup');
  return {
    identity: whoAmI(),
    machineId: (await readOrEmpty('/etc/machine-id')).trim(),
    clusterCaSha256: firstCertificateSha256(await readOrEmpty(POD_CA_FILE)),
    confinement: confinement(),
    unit: /^(?:0:|\d+:name=systemd):.*?\/([^/\n]+\.service)/m.exec(cgroups)?.[1],
  };
}

/** The etcd tools on this machine's PATH, which a Linux host of the same architecture could borrow. */
export async function workerAsLender(): Promise<Lender> {
  return {
    arch: machine(),
    tools: process.platform === 'linux' ? await restoreToolsIn(foldersIn(process.env.PATH)) : [],
  };
}
