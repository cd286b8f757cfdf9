import type { Finding } from '../model/errors.js';
import type { Instruction, Step, Wave } from '../model/instruction.js';
import type { KubernetesSettings, Layout, WorkerSettings } from '../model/kubernetes.js';
import type { ClientEndpoint, MemberSettings } from '../model/member.js';
import type { Host } from '../model/resources.js';
import type { FolderSource } from '../model/source.js';
import type { Member, Peer, Server } from '../model/survey.js';
import type { Certificates } from './certificates.js';
import type { Probe } from './host/probe.js';
import type { Joining } from './joining.js';
import type { Rebuilding } from './rebuilding.js';

export type Role = 'server' | 'worker';

/** What runs on a server. It has one of these at least. */
export interface Discovered {
  etcd?: MemberSettings;
  kubernetes?: KubernetesSettings;
}

/** What a node's files say of its cluster, by which `refloat init` finds the rest. */
export interface Leads {
  nodeName: string;
  /** The cluster's CA certificate, as PEM. */
  authority?: string;
  /** Its own, as far as its files give them. */
  addresses: string[];
  /** Addresses that it joins or has joined. Each may be a server's, or a load balancer's. */
  servers: string[];
  /** Where it is told that the API is. That may be one server's own address. */
  endpoint?: { host: string; port: string };
  /** The hosts of its API server's etcd, unless that is the distribution's own on this host. */
  externalEtcd?: string[];
}

/** The servers that one operation stops and gives new data. */
export interface Swap {
  operation: string;
  members: Member[];
  apiOnly: Server[];
  /** The member that the others join, where they do. It is restored only if it is among `members`. */
  seed: Member;
}

/** A one-off etcd in a member's place, which clients cannot reach. */
export interface StandIn {
  host: string;
  instruction: Instruction;
  endpoint: ClientEndpoint;
}

/** For a distribution whose etcd and restore tool can be run by themselves. */
export interface OwnTools {
  /** Builds a member's new data from the upload, while the cluster still serves. */
  stage(swap: Swap, member: Member, tool: string): Instruction;
  recover(member: Member, operation: string, source: FolderSource): StandIn;
  join(member: Member, operation: string, peers: Peer[]): StandIn;
  /** Turns what a halted `join` fetched into the member's staged data. */
  stageJoined(member: Member, operation: string): Instruction;
}

/** All of it is secret, so it stays within an activity. */
export interface HostSecrets {
  /** What the operator's own settings give. */
  ownToken?: string;
  /** What the host would start with, which an earlier restore may have set over `ownToken`. */
  configuredToken?: string;
  /** What the server last ran with. */
  storedToken?: string;
  /** What it last took from agents, which is the same unless they have a token of their own. */
  agentToken?: string;
  /** What it ran with before the operation that was asked about. */
  setAsideToken?: string;
  /** Runs the server as its unit does, with any more flags that it is given. */
  launchScript: string;
}

/** For a distribution whose snapshots open only with the server token of their time. */
export interface ServerToken {
  read(probe: Probe, role: Role, setAsideBy?: string): Promise<HostSecrets>;
  /** Where the steps expect them. `keep` says `yes` when the token is to outlast the operation. */
  paths(stateDir: string): { launchScript: string; token: string; keep: string };
  /** The file that then gives it to the host. */
  keptIn(server: Server): string;
}

export interface Workers {
  canKillPods: boolean;
  discover(probe: Probe): Promise<WorkerSettings>;
  /** Prints `left stopped` if the worker was not running. `newToken` takes the files at the token's `paths`. */
  restart(worker: WorkerSettings, stateDir: string, options: { killPods: boolean; newToken: boolean }): Instruction;
}

/** How one kind of cluster is driven. It does no I/O of its own: it asks a probe, and builds instructions. */
export interface Distribution {
  /** Whether it is on a host at all, and as what. */
  recognise(probe: Probe): Promise<Role | undefined>;
  /** Only files are read, so the answer is the same while the cluster is down. */
  discover(probe: Probe, host: Host, layout: Layout): Promise<Discovered>;
  /** Absent for standalone etcd, whose members name each other. */
  leads?(probe: Probe, role: Role): Promise<Leads>;
  /** What would keep it from stopping the server and starting it again. */
  check(server: Server): Finding[];
  /** What a plan has to say of stopping these servers. */
  warnings(swap: Swap, source: 'snapshot' | 'folders'): string[];

  /**
   * With its own tools, every member gets the restored data, and all start together. Without, the distribution
   * restores the seed alone, and each wave of `start` is one server, which must be healthy before the next.
   */
  tools?: OwnTools;
  token?: ServerToken;
  workers?: Workers;
  joining?: Joining;
  certificates?: Certificates;
  rebuilding: Rebuilding;
  /** It brings the data of an older minor version of Kubernetes up to date by itself. */
  upgradesRestoredData: boolean;

  /** Gets a member ready for any change, while the cluster still serves. */
  prepare(member: Member): Instruction[];
  /** Where the snapshot and a lent tool are uploaded to. */
  uploadPaths(member: Member, operation: string): { snapshot: string; tool: string };
  /** Keeps every server from starting out of turn, even across a reboot. */
  hold(swap: Swap): Wave[];

  // The five phases of a restore, in their order.
  kill(swap: Swap): Wave[];
  removeData(swap: Swap): Wave[];
  restore(swap: Swap): Wave[];
  setServerUrl(swap: Swap): Wave[];
  start(swap: Swap): Wave[];

  /** Starts a server on the data that it has. */
  startAsItIs(server: Server, operation: string): Instruction[];
  /** Holds and kills a server that was started. */
  stopAgain(server: Server, operation: string): Instruction[];
  /** Prints `no` only if the member's restored data cannot have served a client. */
  hasServed(swap: Swap, member: Member): Instruction;
  /** Exits 0 while the member runs, and prints the end of its log. Changes nothing. */
  pulse(member: Member): Instruction;
  /** Prints the end of the API server's log. Changes nothing. */
  apiLog?(server: Server): Instruction;
  /** Where a running server has put its EncryptionConfiguration, when that is no part of its settings. */
  liveEncryptionConfig?(server: Server): string;

  putBack(server: Server, operation: string): Instruction[];
  liftHold(server: Server): Instruction[];
  /** Removes what an operation made on a host, and never what it set aside. */
  discard(server: Server, operation: string): Instruction[];
  deleteSetAside(server: Server, operation: string): Instruction[];
}

export function onEach<One extends Server>(
  servers: One[],
  instruction: (server: One) => Instruction,
  undo?: (server: One) => Instruction | undefined,
): Step[] {
  return servers.map((server) => ({ host: server.host, instruction: instruction(server), undo: undo?.(server) }));
}
