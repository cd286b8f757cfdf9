import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Lender } from '../../model/checks/tools.js';
import type { Tool, WorkerFacts } from '../../model/situation.js';
import { firstCertificateSha256 } from './pem.js';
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

async function probeTool(folder: string, program: Tool['program']): Promise<Tool[]> {
  const path = resolve(folder, program);
  const env = { ETCDCTL_API: '3' };
  const { stdout } = await promisify(execFile)(path, ['version'], { env, timeout: 10_000 }).catch(() => ({
    stdout: '',
  }));
  const version = /version: (\S+)/.exec(stdout)?.[1];
  return version === undefined ? [] : [{ path, program, version }];
}

/** The etcd tools on this machine's PATH, which a Linux host of the same architecture could borrow. */
export async function workerAsLender(): Promise<Lender> {
  const folders = process.platform === 'linux' ? (process.env.PATH ?? '').split(delimiter).filter(Boolean) : [];
  const probes = (['etcdutl', 'etcdctl'] as const).flatMap((program) =>
    folders.map((folder) => probeTool(folder, program)),
  );
  return { arch: machine(), tools: (await Promise.all(probes)).flat() };
}
