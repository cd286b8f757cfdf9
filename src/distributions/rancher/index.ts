import type { Finding } from '../../model/errors.js';
import type { Instruction } from '../../model/instruction.js';
import { hasData, isMember, isRunning, peerOf, serversOf, type Member, type Server } from '../../model/survey.js';
import { onEach, type Distribution, type Swap } from '../distribution.js';
import { etcd } from '../etcd/index.js';
import { memberEnv } from '../etcd/member-env.js';
import { scripted, unitEnv } from '../host/scripted.js';
import { formatUrl, parseUrl } from '../host/urls.js';
import { rancherCertificates } from './certificates.js';
import { discover, discoverAgent } from './discover.js';
import { findInstall, type Product } from './install.js';
import { leads } from './leads.js';
import { joining } from './joining.js';
import { rancherRebuilding } from './rebuilding.js';
import { filesFolder, privateFolder, serverToken } from './token.js';

const SCRIPTS = [
  'host/hold',
  'host/processes',
  'etcd/common',
  'etcd/data',
  'rancher/token',
  'rancher/killall',
  'rancher/service',
  'rancher/data',
];

function step(name: string, args: string[], server: Server, operation?: string): Instruction {
  const { unit, variables = {} } = server.kubernetes?.settings ?? {};
  return scripted(name, SCRIPTS, args, {
    ...(isMember(server) ? memberEnv(server, operation) : { ...unitEnv(unit, server.stateDir), DATA_DIR: '' }),
    ...variables,
    PRIVATE: privateFolder(server.stateDir),
    ...(operation !== undefined && { FILES: filesFolder(variables.RANCHER_DIR ?? '', operation) }),
  });
}

function supervisorUrl(seed: Member): string {
  const host = parseUrl(peerOf(seed).peerUrls[0] ?? '')?.host ?? seed.address;
  return formatUrl({ scheme: 'https', host, port: seed.kubernetes?.settings.variables.SUPERVISOR_PORT ?? '' });
}

const isSeed = ({ seed }: Swap, { host }: Server): boolean => host === seed.host;
const seedIn = (swap: Swap): Member[] => swap.members.filter((member) => isSeed(swap, member));
const joiners = (swap: Swap): Server[] => serversOf(swap).filter((server) => !isSeed(swap, server));

const startAsItIs = (server: Server): Instruction => step('start the server on the data it has', ['start'], server);
const putBack = (server: Server, operation: string): Instruction =>
  step('put the old data and certificates back', ['put_all_back'], server, operation);
const putUrlBack = (server: Server): Instruction => step('put the server URL back', ['end_override'], server);

function shouldRunAgain(server: Server): boolean {
  const wanted = server.kubernetes?.facts.unitRunning ?? false;
  return isMember(server) ? hasData(server) && (wanted || isRunning(server)) : wanted;
}

function checkKillall({ name }: Product, { host, kubernetes }: Server): Finding[] {
  if (kubernetes?.settings.variables.KILLALL) return [];
  const message = `It has no ${name}-killall.sh, so its pods could not be stopped.`;
  return [{ code: 'UTILITY_MISSING', host, message, remedy: `Copy it from another server to beside ${name}.` }];
}

/**
 * RKE2 and k3s. The operator's files are never edited: for as long as an operation needs another server URL, a systemd
 * drop-in adds it as the last flag, which outranks the config files, the environment and the unit's own flags.
 */
export function rancherDistribution(product: Product): Distribution {
  return {
    recognise: async (probe) => (await findInstall(product, probe))?.role,
    discover: (probe, host) => discover(product, probe, host),
    leads: (probe, role) => leads(product, probe, role),
    check: (server) => checkKillall(product, server),
    warnings: (swap, source) => [
      `Every pod on ${serversOf(swap)
        .map(({ host }) => host)
        .join(', ')} is killed, and starts again with its server.`,
      ...(source === 'folders'
        ? [
            'The data is read from a database file, which lacks the last 100 ms of writes if etcd was killed as it wrote.',
          ]
        : []),
    ],
    upgradesRestoredData: true,
    token: serverToken(product),
    joining: joining(product),
    certificates: rancherCertificates(product),
    rebuilding: rancherRebuilding(product),

    workers: {
      canKillPods: true,
      discover: (probe) => discoverAgent(product, probe),
      restart: ({ unit, variables }, stateDir, { killPods, newToken }) =>
        scripted(
          killPods ? 'kill all, and restart the agent' : 'restart the agent',
          ['host/worker', 'rancher/token', 'rancher/killall', 'rancher/agent'],
          ['restart_agent', newToken ? 'new-token' : '', killPods ? 'kill-pods' : ''],
          { ...unitEnv(unit, stateDir), ...variables, PRIVATE: privateFolder(stateDir) },
        ),
    },

    prepare: () => [],
    uploadPaths: (member, operation) => etcd.uploadPaths(member, operation),

    hold: (swap) => [
      onEach(
        serversOf(swap),
        (server) => step('hold the server down', ['hold'], server),
        (server) => (server.kubernetes?.facts.held ? undefined : step('lift the hold', ['lift_hold'], server)),
      ),
    ],

    kill: (swap) => [
      onEach(
        serversOf(swap),
        (server) => step('kill all', ['kill_all'], server),
        (server) => (shouldRunAgain(server) ? startAsItIs(server) : undefined),
      ),
    ],

    removeData: (swap) => [
      onEach(
        serversOf(swap),
        (server) =>
          step(
            isMember(server) ? 'remove etcd data' : 'remove certificates',
            ['set_all_aside', isSeed(swap, server) ? 'seed' : 'joiner'],
            server,
            swap.operation,
          ),
        (server) => putBack(server, swap.operation),
      ),
      onEach(serversOf(swap), (server) => step('remove manifests', ['set_manifests_aside'], server, swap.operation)),
    ],

    restore: (swap) => [
      onEach(seedIn(swap), (seed) => step('remove the server URL', ['override', ''], seed), putUrlBack),
      onEach(seedIn(swap), (seed) => step('restore (cluster reset)', ['reset_cluster'], seed, swap.operation)),
    ],

    setServerUrl: (swap) => [
      onEach(
        joiners(swap),
        (server) => step('set the server URL', ['override', supervisorUrl(swap.seed)], server),
        putUrlBack,
      ),
    ],

    start: (swap) =>
      [...seedIn(swap), ...joiners(swap)].map((one) =>
        onEach([one], (server) => step('start the server', ['start_restored'], server, swap.operation)),
      ),

    startAsItIs: (server) => [startAsItIs(server)],
    stopAgain: (server) => [step('hold and kill all again', ['hold_and_kill'], server)],
    hasServed: ({ operation }, member) => ({
      ...step('look for signs of a quorum', ['has_run'], member, operation),
      saveOutput: true,
    }),
    pulse: (member) => step('take its pulse', ['pulse'], member),
    apiLog: (server) => step("read the API server's log", ['api_log'], server),
    liveEncryptionConfig: ({ kubernetes }) =>
      `${kubernetes?.settings.variables.RANCHER_DIR}/server/cred/encryption-config.json`,

    putBack: (server, operation) => [putBack(server, operation)],
    liftHold: (server) => [putUrlBack(server), step('lift the hold', ['lift_hold_if_safe'], server)],
    discard: (server, operation) => [step('remove working files', ['discard_all'], server, operation)],
    deleteSetAside: (server, operation) => [
      step(`delete the expired data of ${operation}`, ['delete_all_set_aside'], server, operation),
    ],
  };
}
