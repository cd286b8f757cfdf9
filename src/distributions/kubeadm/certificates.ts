import type { Certificate } from '../../model/certificates/inventory.js';
import type { Instruction } from '../../model/instruction.js';
import { isMember, type Server } from '../../model/survey.js';
import { oldCertificatesFolder, type Certificates, type Place, type Places } from '../certificates.js';
import type { Discovered } from '../distribution.js';
import { findProgram, readFiles, type Probe } from '../host/probe.js';
import { scripted, unitEnv } from '../host/scripted.js';
import { folderOf } from '../host/values.js';
import { KUBELET_UNIT } from './discover.js';

const KUBELET_SCRIPTS = ['host/certificates', 'host/worker', 'kubeadm/kubelet-certificates'];
const SERVER_SCRIPTS = ['host/processes', 'kubeadm/static-pods', ...KUBELET_SCRIPTS, 'kubeadm/certificates'];

const OWN_LEAVES = ['apiserver', 'apiserver-kubelet-client', 'front-proxy-client'];
const ETCD_LEAVES = ['apiserver-etcd-client', 'etcd/server', 'etcd/peer', 'etcd/healthcheck-client'];
const KUBECONFIGS = ['admin', 'super-admin', 'controller-manager', 'scheduler'];
const KUBELET_PKI = '/var/lib/kubelet/pki';
/** The issuer of the serving certificate that a kubelet makes for itself. */
const SELF_MADE = /-ca@\d+$/;

const uploadPath = (stateDir: string): string => `${stateDir}/private/kubelet-client.pem`;

async function kubeletPlaces(probe: Probe): Promise<Place[]> {
  const settings = await readFiles(probe, [
    '/var/lib/kubelet/config.yaml',
    '/var/lib/kubelet/kubeadm-flags.env',
    '/etc/default/kubelet',
    '/etc/sysconfig/kubelet',
  ]);
  // A kubelet that is told which file to serve does not make it again.
  const isTold = settings.flat().some(({ text = '' }) => /^tlsCertFile:|--tls-cert-file/m.test(text));
  return [
    { pattern: `${KUBELET_PKI}/kubelet-client-current.pem`, kind: 'kubelet-client', renewable: true },
    { pattern: '/etc/kubernetes/kubelet.conf', kind: 'kubelet-client', isKubeconfig: true, renewable: true },
    { pattern: `${KUBELET_PKI}/kubelet.crt`, kind: 'kubelet-serving', renewable: !isTold && SELF_MADE },
    { pattern: `${KUBELET_PKI}/kubelet-server-current.pem`, kind: 'kubelet-serving' },
  ];
}

async function locate(probe: Probe, server: Discovered | undefined, hasExternalEtcd: boolean): Promise<Places> {
  if (server === undefined) {
    return { places: [{ pattern: '/etc/kubernetes/pki/ca.crt' }, ...(await kubeletPlaces(probe))] };
  }
  if (server.kubernetes === undefined) return { places: [] };

  const { caFile, certificateFiles } = server.kubernetes;
  const pki = folderOf(caFile);
  const authorities = ['ca', 'front-proxy-ca', ...(hasExternalEtcd ? [] : ['etcd/ca'])];
  const [kubelet, program] = await Promise.all([kubeletPlaces(probe), findProgram(probe, 'kubeadm')]);
  return {
    program: program?.path,
    keys: authorities.map((name) => `${pki}/${name}.key`),
    apiCertificate: `${pki}/apiserver.crt`,
    places: [
      ...authorities.map((name) => ({ pattern: `${pki}/${name}.crt`, required: true, signs: true })),
      ...leavesOf(hasExternalEtcd).map((name) => ({
        pattern: `${pki}/${name}.crt`,
        renewable: true,
        required: certificateFiles.includes(`${pki}/${name}.crt`),
      })),
      ...KUBECONFIGS.map((name) => ({
        pattern: `/etc/kubernetes/${name}.conf`,
        isKubeconfig: true,
        renewable: true,
        required: name !== 'super-admin',
      })),
      ...kubelet,
      ...[...certificateFiles, `${pki}/*.crt`, `${pki}/etcd/*.crt`].map((pattern) => ({ pattern })),
    ],
  };
}

function leavesOf(hasExternalEtcd: boolean): string[] {
  return hasExternalEtcd ? OWN_LEAVES : [...OWN_LEAVES, ...ETCD_LEAVES];
}

function kubeletArgs(due: Certificate[]): string[] {
  const client = due.find(({ kind }) => kind === 'kubelet-client');
  return [client?.subject ?? '', due.some(({ kind }) => kind === 'kubelet-serving') ? 'serving' : ''];
}

function kubeletEnv(stateDir: string, operation: string): Record<string, string> {
  return {
    ...unitEnv(KUBELET_UNIT, stateDir),
    OLD_FILES: oldCertificatesFolder(stateDir, operation),
    NEW_KUBELET_PEM: uploadPath(stateDir),
  };
}

function step(name: string, args: string[], server: Server, operation = '', more = {}): Instruction {
  const service = isMember(server) ? server.settings.service : undefined;
  return scripted(name, SERVER_SCRIPTS, args, {
    ...kubeletEnv(server.stateDir, operation),
    DATA_FLAG: service?.kind === 'staticPod' ? service.dataFlag : '',
    PKI: folderOf(server.kubernetes?.settings.caFile ?? ''),
    ...more,
  });
}

export const certificates: Certificates = {
  programName: 'kubeadm',
  issuesAtStart: false,
  locate: (probe, { external }, server) => locate(probe, server, external !== undefined),

  renew: (server, { operation, layout, program, clusterServes, kubelet }) =>
    step('renew the certificates', ['renew', clusterServes ? 'ask' : '', ...kubeletArgs(kubelet)], server, operation, {
      PROGRAM: program,
      EXTERNAL_ETCD: layout.external ? 'yes' : '',
      LEAVES: leavesOf(layout.external !== undefined).join(' '),
    }),
  putBack: (server, operation) => step('put the old certificates back', ['put_files_back'], server, operation),
  stop: (server) => [step('stop the control plane', ['stop_control_plane'], server)],
  awaitStarted: () => [],

  kubelet: {
    issue: (server, program) =>
      step("issue a kubelet's certificate", ['issue_kubelet'], server, '', {
        PROGRAM: program,
        EXTERNAL_ETCD: '',
      }),
    uploadPath,
    install: (stateDir, operation, due) =>
      scripted(
        "renew the kubelet's certificates",
        KUBELET_SCRIPTS,
        ['renew_worker', ...kubeletArgs(due)],
        kubeletEnv(stateDir, operation),
      ),
  },
};
