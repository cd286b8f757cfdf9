import type { Instruction } from '../../../model/instruction.js';
import type { CgroupDriver, Machine } from '../../../model/kubeadm/machine.js';
import { parseInspection } from '../../etcd/build/steps.js';
import { fileSetEnv, type FileSet } from '../../host/files.js';
import { factsIn, scripted, unitEnv } from '../../host/scripted.js';
import { folderOf } from '../../host/values.js';
import { KUBELET_UNIT, KUBERNETES_DIR } from '../discover.js';

const SHARED = ['host/hold', 'host/files', 'host/processes', 'etcd/common', 'kubeadm/static-pods', 'kubeadm/join'];
const USUAL_FOLDER = '/usr/local/bin';
const PROGRAMS = ['kubeadm', 'kubelet', 'kubectl'] as const;

/** One operation's work on one node. */
export interface NodeWork {
  operation: string;
  stateDir: string;
  programs: Machine['programs'];
  /** Of its stacked etcd. Empty where it has none, and gets none. */
  dataDir: string;
}

export const stagingOf = ({ programs, operation }: Pick<NodeWork, 'programs' | 'operation'>): string =>
  `${programs.kubeadm ? folderOf(programs.kubeadm.path) : USUAL_FOLDER}/.refloat-${operation}`;

/** A host may be prepared, and given keys, more than once. `number` is its place among the host's steps. */
export const fileSetOf = (
  { stateDir, operation }: Pick<NodeWork, 'stateDir' | 'operation'>,
  number: number,
): FileSet => ({
  stateDir,
  operation,
  name: `node-${number}`,
});

export const staticPodsFolder = (stateDir: string): string => `${stateDir}/join/static-pods`;

function joinEnv(stateDir: string, dataDir: string): Record<string, string> {
  const etcd = { DATA_DIR: dataDir, WAL_DIR: '', DATA_FLAG: dataDir && `--data-dir=${dataDir}` };
  return { ...unitEnv(KUBELET_UNIT, stateDir), JOIN_DIR: `${stateDir}/join`, ...etcd };
}

function step(
  name: string,
  script: string,
  args: string[],
  work: NodeWork,
  env: Record<string, string> = {},
): Instruction {
  const paths = PROGRAMS.map((one): [string, string] => [
    one.toUpperCase(),
    work.programs[one]?.path ?? `${USUAL_FOLDER}/${one}`,
  ]);
  return scripted(name, [...SHARED, 'kubeadm/programs', `kubeadm/${script}`], args, {
    ...joinEnv(work.stateDir, work.dataDir),
    ...Object.fromEntries(paths),
    STAGED: stagingOf(work),
    OPERATION: work.operation,
    ...env,
  });
}

export interface Preparation {
  cgroupDriver: CgroupDriver;
  version: string;
  repository?: string;
  /** The spec's files have containerd's settings. */
  setsRuntime: boolean;
}

export const nodeSteps = {
  prepare: (
    work: NodeWork,
    number: number,
    { cgroupDriver, version, repository = '', setsRuntime }: Preparation,
  ): Instruction =>
    step('prepare the kernel, containerd and the kubelet', 'prepare', ['prepare_node'], work, {
      ...fileSetEnv(fileSetOf(work, number)),
      SYSTEMD_CGROUP: String(cgroupDriver === 'systemd'),
      VERSION: version,
      REPOSITORY: repository,
      SETS_RUNTIME: setsRuntime ? 'yes' : '',
    }),

  // kubeadm cannot go on from where it was cut short.
  enter: (work: NodeWork, number: number, verb: 'init' | 'join', config: string): Instruction => ({
    ...step(`kubeadm ${verb}`, 'node', ['enter', verb], work, {
      ...fileSetEnv(fileSetOf(work, number)),
      CONFIG: config,
    }),
    resumable: false,
  }),

  /** Only a host that has the mark of an unfinished join is touched. */
  undoEntry: (work: NodeWork): Instruction => step('set the unfinished node aside', 'node', ['undo_entry'], work),

  /** `keepsKeys` is for the last copy of a cluster's CA. */
  reset: (work: NodeWork, { keepsKeys = false } = {}): Instruction =>
    step('reset the node, and set its data aside', 'node', ['reset_node'], work, {
      KEEPS_KEYS: keepsKeys ? 'yes' : '',
    }),

  upgradeCluster: (work: NodeWork, config: string): Instruction =>
    step('kubeadm upgrade apply', 'node', ['upgrade_with', 'apply', '--yes'], work, { CONFIG: config }),

  upgradeNode: (work: NodeWork, config: string): Instruction =>
    step('kubeadm upgrade node', 'node', ['upgrade_with', 'node'], work, { CONFIG: config }),

  upgradeKubelet: (work: NodeWork): Instruction =>
    step('restart the kubelet on the new version', 'node', ['upgrade_kubelet'], work),

  discard: (work: NodeWork): Instruction => step('remove the uploads', 'node', ['discard_uploads'], work),
};

export const kubeletLog = (stateDir: string): Instruction =>
  scripted("read the kubelet's log", [], ['unit_log'], unitEnv(KUBELET_UNIT, stateDir));

export function pointAtEtcd(stateDir: string, endpoints: string[]): Instruction {
  const manifest = `${KUBERNETES_DIR}/manifests/kube-apiserver.yaml`;
  const scripts = ['host/processes', 'kubeadm/etcd-servers'];
  return scripted(
    "restart the API server on etcd's new endpoints",
    scripts,
    ['point_at', manifest, endpoints.join(',')],
    unitEnv(KUBELET_UNIT, stateDir),
  );
}

export function machineInspection(address: string, stateDir: string, dataDir: string): Instruction {
  const scripts = [...SHARED, 'etcd/survey', 'etcd/inspect', 'kubeadm/programs', 'kubeadm/inspect'];
  return scripted('inspect', scripts, ['inspect_node', address], joinEnv(stateDir, dataDir));
}

export function parseMachine(output: string): Omit<Machine, 'host' | 'nodeName' | 'isServer'> {
  const { all, text, has } = factsIn(output);
  const { arch, isRoot, hasSystemd, addresses, resolved, hasDefaultRoute } = parseInspection(output, '', 0);
  const programs = PROGRAMS.filter((name) => text(`${name}Path`) !== '').map((name) => [
    name,
    { path: text(`${name}Path`), version: /\d+\.\d+\.\d+/.exec(text(name))?.[0] ?? '' },
  ]);
  return {
    ...{ arch, isRoot, hasSystemd, addresses, resolved, hasDefaultRoute },
    traces: all('trace'),
    isUnfinished: has('marked'),
    programs: Object.fromEntries(programs) as Machine['programs'],
    runtime: text('runtime') as Machine['runtime'],
    cgroupDriver: has('cgroupDriver') ? (text('cgroupDriver') as CgroupDriver) : undefined,
  };
}
