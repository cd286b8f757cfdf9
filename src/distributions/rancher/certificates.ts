import type { Instruction } from '../../model/instruction.js';
import { isMember, type Server } from '../../model/survey.js';
import { oldCertificatesFolder, type Certificates, type Places } from '../certificates.js';
import type { Discovered } from '../distribution.js';
import type { Probe } from '../host/probe.js';
import { scripted, unitEnv } from '../host/scripted.js';
import { requireInstall, type Product } from './install.js';

const SCRIPTS = ['host/hold', 'host/processes', 'host/certificates', 'rancher/certificates'];
const TLS_FOLDERS = ['', '/etcd', '/kube-controller-manager', '/kube-scheduler'];

async function locate(product: Product, probe: Probe, server: Discovered | undefined): Promise<Places> {
  const { dataDir, command } = await requireInstall(product, probe, server ? 'server' : 'worker');
  const agent = { pattern: `${dataDir}/agent/*.crt`, renewable: true };
  if (server === undefined) return { places: [agent] };

  const tls = `${dataDir}/server/tls`;
  const kubeconfig = server.kubernetes?.api?.kubeconfig;
  return {
    program: command[0],
    apiCertificate: `${tls}/serving-kube-apiserver.crt`,
    places: [
      { pattern: `${tls}/server-ca.crt`, signs: true, required: true },
      ...TLS_FOLDERS.map((folder) => ({ pattern: `${tls}${folder}/*.crt`, renewable: true, signs: true })),
      agent,
      ...(kubeconfig === undefined ? [] : [{ pattern: kubeconfig, isKubeconfig: true, renewable: true }]),
    ],
  };
}

function step(name: string, args: string[], server: Server, operation = '', program = ''): Instruction {
  const { unit, variables } = server.kubernetes?.settings ?? {};
  return scripted(name, SCRIPTS, args, {
    ...unitEnv(unit, server.stateDir),
    RANCHER_DIR: variables?.RANCHER_DIR ?? '',
    DATA_DIR: isMember(server) ? server.settings.dataDir : '',
    OLD_FILES: oldCertificatesFolder(server.stateDir, operation),
    PROGRAM: program,
  });
}

export function rancherCertificates(product: Product): Certificates {
  return {
    programName: product.name,
    issuesAtStart: true,
    locate: (probe, _, server) => locate(product, probe, server),
    renew: (server, { operation, program }) =>
      step('stop, and rotate the certificates', ['rotate'], server, operation, program),
    putBack: (server, operation) => {
      const start = server.kubernetes?.facts.unitRunning ? 'start' : '';
      return step('put the old certificates back', ['put_leaves_back', start], server, operation);
    },
    stop: () => [],
    awaitStarted: (server, waitMs) => [
      step('wait for its unit', ['await_unit', String(Math.ceil(waitMs / 1000))], server),
    ],
  };
}
