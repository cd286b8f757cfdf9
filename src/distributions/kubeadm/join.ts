import type { Instruction } from '../../model/instruction.js';
import type { BlankHost } from '../../model/joining.js';
import { minorRank } from '../../model/versions.js';
import { factsIn, scripted, unitEnv } from '../host/scripted.js';
import { formatUrl } from '../host/urls.js';
import type { BlankJoin } from '../joining.js';
import { KUBELET_UNIT } from './discover.js';
import { readRecipe } from './join-recipe.js';

const SCRIPTS = ['host/hold', 'host/processes', 'etcd/common', 'kubeadm/static-pods', 'kubeadm/join'];

const joinFolder = (stateDir: string): string => `${stateDir}/join`;

function step(name: string, args: string[], stateDir: string, dataDir: string): Instruction {
  return scripted(name, SCRIPTS, args, {
    ...unitEnv(KUBELET_UNIT, stateDir),
    JOIN_DIR: joinFolder(stateDir),
    DATA_DIR: dataDir,
    DATA_FLAG: dataDir && `--data-dir=${dataDir}`,
  });
}

const on = ({ stateDir, recipe }: BlankHost, name: string, ...args: string[]): Instruction =>
  step(name, args, stateDir, recipe.dataDir);

/** Discovery by file needs no signature from a controller, whose leader may be the server that died. */
export function discoveryKubeconfig(server: string | undefined, ca: string, token: string): string {
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'cluster', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'joiner', user: { token } }],
    contexts: [{ name: 'join', context: { cluster: 'cluster', user: 'joiner' } }],
    'current-context': 'join',
  };
  return JSON.stringify(kubeconfig);
}

const files: BlankJoin['files'] = ({ stateDir, nodeName, recipe }, { token, ca, ignoredChecks }) => {
  const kubeConfigPath = `${joinFolder(stateDir)}/discovery.conf`;
  const tlsBootstrapToken = `${token.id}.${token.secret}`;
  // The kubelet may go on using this address, so it is the endpoint, which was seen to answer, and no single server.
  const server = recipe.endpoint && formatUrl({ scheme: 'https', ...recipe.endpoint });
  const isOld = recipe.version !== undefined && minorRank(recipe.version) < minorRank('1.31');
  const configuration = {
    apiVersion: `kubeadm.k8s.io/${isOld ? 'v1beta3' : 'v1beta4'}`,
    kind: 'JoinConfiguration',
    caCertPath: recipe.caFile,
    discovery: { file: { kubeConfigPath }, tlsBootstrapToken },
    nodeRegistration: { name: nodeName, ignorePreflightErrors: ignoredChecks },
    controlPlane: { localAPIEndpoint: { advertiseAddress: recipe.advertiseAddress, bindPort: recipe.apiPort } },
  };
  return {
    [kubeConfigPath]: discoveryKubeconfig(server, ca, tlsBootstrapToken),
    [`${joinFolder(stateDir)}/kubeadm.json`]: JSON.stringify(configuration),
  };
};

/** `kubeadm join` of a control-plane host, with the shared files copied to it beforehand. */
export const blankJoin: BlankJoin = {
  survey: (stateDir, dataDir = '') => step('survey', ['survey_blank'], stateDir, dataDir),
  parseSurvey(output) {
    const facts = factsIn(output);
    const versionOf = (program: string): string => /\d+\.\d+\.\d+/.exec(facts.text(program))?.[0] ?? '';
    return {
      nodeName: facts.text('hostname').toLowerCase(),
      halfJoined: facts.has('marked'),
      versions: { kubeadm: versionOf('kubeadm'), kubelet: versionOf('kubelet') },
      traces: facts.all('trace'),
    };
  },
  recipe: readRecipe,

  tokenPath: (id) => `/api/v1/namespaces/kube-system/secrets/bootstrap-token-${id}`,
  tokenObject: ({ id, secret, expires }) => ({
    metadata: { name: `bootstrap-token-${id}` },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      description: 'Refloat joins one host with this.',
      'token-id': id,
      'token-secret': secret,
      expiration: expires,
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
    },
  }),
  files,

  begin: (host) => on(host, 'see that it is still blank', 'begin_join', ...host.recipe.shared),
  check: (host) => on(host, "run kubeadm's checks, and pull the images", 'check_join'),
  join: (host) => ({ ...on(host, 'join with kubeadm', 'join_cluster'), resumable: false }),
  finish: (host) => on(host, "remove the join's working files", 'finish_join'),
  undo: (host) => on(host, 'set the unfinished join aside', 'undo_join'),
};
