import { flagsIn } from '../../distributions/host/flags.js';
import { machineInspection, parseMachine } from '../../distributions/kubeadm/build/steps.js';
import { KUBERNETES_DIR, readKubelet } from '../../distributions/kubeadm/discover.js';
import { staticPodsOf } from '../../distributions/kubeadm/static-pod.js';
import { findingsOf, type Finding } from '../../model/errors.js';
import type { Machine } from '../../model/kubeadm/machine.js';
import type { Host } from '../../model/resources.js';
import { nameOf } from '../../model/spares.js';
import { stateDirOf } from '../../model/survey.js';
import { readHostFiles } from '../etcd/certificates.js';
import { withProbe } from '../hosts/discovery.js';
import { runSurvey } from '../hosts/survey.js';
import { firstCertificateSha256 } from '../local/pem.js';
import { persist } from '../patience.js';
import { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import { inParallel } from '../store/in-parallel.js';

const CA_FILE = `${KUBERNETES_DIR}/pki/ca.crt`;

/** `dataDir` is where a stacked etcd would be, and empty where there would be none. */
export interface Inspectee {
  host: Host;
  dataDir: string;
}

export interface Machines {
  machines: Machine[];
  failures: Finding[];
}

async function inspectMachine(pool: SshPool, { host, dataDir }: Inspectee): Promise<Machine> {
  const [shell, stateDir] = [pool.shell(host), stateDirOf(host)];
  const [output, { nodeName, manifests }, files, state] = await Promise.all([
    runSurvey(shell, machineInspection(host.spec.address, stateDir, dataDir)),
    withProbe(shell, readKubelet),
    readHostFiles(shell, [CA_FILE]),
    new Journal(shell, stateDir, '').show(),
  ]);
  const [apiServer] = staticPodsOf(manifests, 'kube-apiserver');
  return {
    host: nameOf(host),
    ...parseMachine(output),
    ...state,
    nodeName,
    caSha256: firstCertificateSha256(files.get(CA_FILE) ?? ''),
    isServer: apiServer !== undefined,
    apiFlags: apiServer && [...flagsIn(apiServer.args).keys()],
  };
}

/** Changes nothing. A host that stays out of reach for `patienceMs` is a failure in the result. */
export async function inspectMachines(
  pool: SshPool,
  hosts: Inspectee[],
  patienceMs: number,
  signal: AbortSignal,
): Promise<Machines> {
  const found: Machines = { machines: [], failures: [] };
  await inParallel(hosts, async (one) => {
    try {
      found.machines.push(await persist(() => inspectMachine(pool, one), patienceMs, signal));
    } catch (error) {
      found.failures.push(...findingsOf(error).map((finding) => ({ ...finding, host: nameOf(one.host) })));
    }
  });
  signal.throwIfAborted();
  return found;
}
