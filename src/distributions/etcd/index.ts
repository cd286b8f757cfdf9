import { RefloatError } from '../../model/errors.js';
import type { Instruction } from '../../model/instruction.js';
import { hasData, isMember, isRunning, peerOf, type Member, type Server } from '../../model/survey.js';
import { onEach, type Distribution } from '../distribution.js';
import { discover } from './discovery/discover.js';
import { findStartup } from './discovery/startup.js';
import { etcdStep, memberEnv, workFolder } from './member-env.js';
import { rebuilding } from './rebuilding.js';
import { initialClusterFlag, join, recover } from './stand-in.js';

function service(name: string, args: string[], member: Member, operation?: string): Instruction {
  return etcdStep(name, 'service', args, memberEnv(member, operation));
}

function data(name: string, args: string[], member: Member, operation: string): Instruction {
  return etcdStep(name, 'data', args, memberEnv(member, operation));
}

/** A server with no etcd has nothing to do. */
function ifMember(server: Server, instruction: (member: Member) => Instruction): Instruction[] {
  return isMember(server) ? [instruction(server)] : [];
}

const boundUnits = ({ facts }: Member): string[] => facts.boundUnits.map(({ unit }) => unit);

/** Standalone etcd, under systemd or the operator's own commands. */
export const etcd: Distribution = {
  recognise: (probe) =>
    findStartup(probe, {}).then(
      () => 'server',
      (error: unknown) => {
        const code = error instanceof RefloatError ? error.findings[0]?.code : undefined;
        if (!code?.startsWith('ETCD_')) throw error;
        return code === 'ETCD_NOT_FOUND' ? undefined : 'server';
      },
    ),
  discover: async (probe, host) => ({ etcd: await discover(probe, host.spec.etcd ?? {}) }),
  check: () => [],
  warnings: () => [],
  upgradesRestoredData: false,
  rebuilding,

  tools: {
    stage: ({ operation, members }, member, tool) =>
      data(
        'build the new data beside the old',
        [
          'build',
          tool,
          etcd.uploadPaths(member, operation).snapshot,
          `--name=${member.settings.name}`,
          `--initial-advertise-peer-urls=${peerOf(member).peerUrls.join(',')}`,
          initialClusterFlag(members.map(peerOf)),
          // A token of its own gives the restored cluster a new id, so that no old member can join it.
          `--initial-cluster-token=${operation}`,
        ],
        member,
        operation,
      ),
    recover,
    join,
    stageJoined: (member, operation) => data('stage the fetched data', ['seal'], member, operation),
  },

  prepare: () => [],

  uploadPaths: (member, operation) => ({
    snapshot: `${workFolder(member, operation)}/snapshot.db`,
    tool: `${workFolder(member, operation)}/tool`,
  }),

  hold: ({ members }) => [
    onEach(
      members,
      (member) => service('hold etcd down', ['hold'], member),
      (member) => (member.facts.held ? undefined : etcd.liftHold(member)[0]),
    ),
  ],

  kill: ({ operation, members }) => [
    onEach(
      members,
      (member) => service('kill etcd', ['kill_etcd'], member),
      (member) => (isRunning(member) && hasData(member) ? etcd.startAsItIs(member, operation)[0] : undefined),
    ),
  ],

  removeData: ({ operation, members }) => [
    onEach(
      members,
      (member) => data('set data aside', ['set_aside'], member, operation),
      (member) => etcd.putBack(member, operation)[0],
    ),
  ],

  restore: ({ operation, members }) => [
    onEach(members, (member) => data('move the new data in', ['move_in'], member, operation)),
  ],

  setServerUrl: () => [],

  start: ({ operation, members }) => [
    onEach(members, (member) => service('start etcd', ['start_restored', ...boundUnits(member)], member, operation)),
  ],

  startAsItIs: (server, operation) =>
    ifMember(server, (member) =>
      service('start etcd on the data it has', ['start', ...boundUnits(member)], member, operation),
    ),

  stopAgain: (server, operation) =>
    ifMember(server, (member) => service('hold and kill etcd again', ['hold_and_kill'], member, operation)),

  hasServed: ({ operation, members }, member) => {
    // By port, since etcd may advertise the machine's address in place of localhost. 3.6 no longer writes the word.
    const ports = members.flatMap(({ settings }) => settings.clientUrls.map((url) => /:\d+$/.exec(url)?.[0] ?? url));
    const signs = ['"clientURLs"', ...new Set(ports)];
    return {
      ...data('look for signs of a quorum', ['has_served', ...signs], member, operation),
      saveOutput: true,
    };
  },

  pulse: (member) => etcdStep('take its pulse', 'survey', ['pulse'], memberEnv(member)),

  putBack: (server, operation) =>
    ifMember(server, (member) => data('put the old data back', ['put_back'], member, operation)),
  liftHold: (server) => ifMember(server, (member) => service('lift the hold', ['lift_hold'], member)),
  discard: (server, operation) =>
    ifMember(server, (member) => data('remove working files', ['discard'], member, operation)),
  deleteSetAside: (server, operation) =>
    ifMember(server, (member) =>
      data(`delete the expired data of ${operation}`, ['delete_set_aside'], member, operation),
    ),
};
