import { checkValidity } from '../../model/checks/certificates.js';
import type { Instruction } from '../../model/instruction.js';
import { hasData, isMember, isRunning, serversOf, type Member, type Server } from '../../model/survey.js';
import { onEach, type Distribution, type Swap } from '../distribution.js';
import { etcd } from '../etcd/index.js';
import { memberEnv } from '../etcd/member-env.js';
import { scripted, unitEnv } from '../host/scripted.js';
import { certificates } from './certificates.js';
import { discover, discoverWorker, KUBELET_UNIT, programsFolder, recognise } from './discover.js';
import { leads } from './leads.js';
import { joining } from './joining.js';
import { rebuilding } from './rebuilding.js';

const SCRIPTS = ['host/hold', 'host/processes', 'etcd/common', 'kubeadm/static-pods'];

const hasEtcdPod = (server: Server): server is Member =>
  isMember(server) && server.settings.service.kind === 'staticPod';
const hasPods = (server: Server): boolean => server.kubernetes !== undefined || hasEtcdPod(server);

function podEnv(server: Server, operation?: string): Record<string, string> {
  const service = isMember(server) ? server.settings.service : undefined;
  if (!isMember(server) || service?.kind !== 'staticPod')
    return { ...unitEnv(KUBELET_UNIT, server.stateDir), DATA_FLAG: '' };
  return { ...memberEnv(server, operation), DATA_FLAG: service.dataFlag, IMAGE: service.image };
}

function pods(name: string, verb: string, server: Server, operation?: string): Instruction {
  return scripted(name, SCRIPTS, [verb], podEnv(server, operation));
}

const liftKubeletHold = (server: Server): Instruction => pods("lift the kubelet's hold", 'lift_hold', server);
const startKubelet = (server: Server): Instruction => pods('start the kubelet on the data it has', 'start', server);

function wasHeld(server: Server): boolean {
  return server.kubernetes?.facts.held ?? (isMember(server) && server.facts.held);
}

function shouldRunAgain(server: Server): boolean {
  const wanted = server.kubernetes?.facts.unitRunning ?? false;
  return hasEtcdPod(server) ? hasData(server) && (wanted || isRunning(server)) : wanted;
}

/** An external etcd may have a unit of its own, even on a host that also has an API server. */
const ownUnits = (swap: Swap): Swap => ({ ...swap, members: swap.members.filter((member) => !hasEtcdPod(member)) });
const ofOwnUnit = (server: Server, instructions: Instruction[]): Instruction[] =>
  hasEtcdPod(server) ? [] : instructions;
const ofKubelet = (server: Server, instruction: Instruction): Instruction[] => (hasPods(server) ? [instruction] : []);

/**
 * kubeadm, with stacked or external etcd. The kubelet is what is held: no manifest is ever moved, so a host stays
 * readable at every step, and starting the kubelet again restarts the whole control plane with empty caches.
 */
export const kubeadm: Distribution = {
  ...etcd,
  recognise,
  discover,
  leads,
  joining,
  certificates,
  rebuilding,
  check: ({ host, kubernetes }) =>
    kubernetes ? checkValidity(host, kubernetes.certificates, kubernetes.facts.clock) : [],
  warnings: (swap) => [
    `The API servers, controllers, schedulers and kubelets on ${serversOf(swap)
      .filter(hasPods)
      .map(({ host }) => host)
      .join(', ')} stop, and start again. Other pods keep running.`,
  ],

  workers: {
    canKillPods: false,
    discover: discoverWorker,
    restart: ({ unit }, stateDir) =>
      scripted('restart the kubelet', ['host/worker'], ['restart_worker'], unitEnv(unit, stateDir)),
  },

  prepare: (member) =>
    hasEtcdPod(member)
      ? [
          scripted("take etcd's programs from its image", [...SCRIPTS, 'kubeadm/image'], ['take_programs'], {
            ...podEnv(member),
            PROGRAMS: programsFolder(member.stateDir),
          }),
        ]
      : [],

  hold: (swap) => [
    onEach(
      serversOf(swap).filter(hasPods),
      (server) => pods('hold the kubelet down', 'hold', server),
      (server) => (wasHeld(server) ? undefined : liftKubeletHold(server)),
    ),
    ...etcd.hold(ownUnits(swap)),
  ],

  kill: (swap) => [
    onEach(
      serversOf(swap).filter(hasPods),
      (server) => pods('kill the control plane', 'kill_control_plane', server),
      (server) => (shouldRunAgain(server) ? startKubelet(server) : undefined),
    ),
    ...etcd.kill(ownUnits(swap)),
  ],

  // kubeadm has each member compare hashes with its peers before it answers them, so members that start at the same
  // moment wait 7 s for each other. One at a time, each is past that before the next begins.
  start: (swap) => {
    const starting = (server: Server): Instruction =>
      pods('start the control plane', 'start_restored', server, swap.operation);
    return [
      ...etcd.start(ownUnits(swap)),
      ...swap.members.filter(hasEtcdPod).map((member) => onEach([member], starting)),
      onEach(
        serversOf(swap).filter((server) => hasPods(server) && !hasEtcdPod(server)),
        starting,
      ),
    ];
  },

  startAsItIs: (server, operation) => [
    ...ofOwnUnit(server, etcd.startAsItIs(server, operation)),
    ...ofKubelet(server, startKubelet(server)),
  ],
  stopAgain: (server, operation) => [
    ...ofKubelet(server, pods('hold and kill the control plane again', 'hold_and_kill', server)),
    ...ofOwnUnit(server, etcd.stopAgain(server, operation)),
  ],
  liftHold: (server) => [...ofOwnUnit(server, etcd.liftHold(server)), ...ofKubelet(server, liftKubeletHold(server))],

  pulse: (member) => (hasEtcdPod(member) ? pods('take its pulse', 'pulse', member) : etcd.pulse(member)),
  apiLog: (server) => pods("read the API server's log", 'api_log', server),
};
