import type { Instruction, Step, Wave } from '../model/instruction.js';
import type { ClientEndpoint } from '../model/member.js';
import type { FolderSource } from '../model/source.js';
import type { Member, Peer } from '../model/survey.js';

/** The members that one operation gives new data. */
export interface Swap {
  operation: string;
  members: Member[];
}

/** A one-off etcd in a member's place, which clients cannot reach. */
export interface StandIn {
  host: string;
  instruction: Instruction;
  endpoint: ClientEndpoint;
}

/** How one kind of cluster is driven. Every method is pure, and only builds instructions. */
export interface Distribution {
  /** Where the snapshot and a lent tool are uploaded to. */
  uploadPaths(member: Member, operation: string): { snapshot: string; tool: string };
  /** Builds a member's new data from the upload, while the cluster still serves. */
  stage(swap: Swap, member: Member, tool: string): Instruction;
  /** Keeps every member from starting out of turn, even across a reboot. */
  hold(swap: Swap): Wave;

  // The five phases of a restore, in their order.
  kill(swap: Swap): Wave[];
  removeData(swap: Swap): Wave[];
  restore(swap: Swap): Wave[];
  setServerUrl(swap: Swap): Wave[];
  start(swap: Swap): Wave[];

  /** Starts a member on the data that it has. */
  startAsItIs(member: Member, operation: string): Instruction;
  /** Holds and kills a member that was started. */
  stopAgain(member: Member, operation: string): Instruction;
  /** Prints `no` only if the member's restored data cannot have served a client. */
  hasServed(swap: Swap, member: Member): Instruction;
  /** Exits 0 while the member runs, and prints the end of its log. Changes nothing. */
  pulse(member: Member): Instruction;

  recover(member: Member, operation: string, source: FolderSource): StandIn;
  join(member: Member, operation: string, peers: Peer[]): StandIn;
  /** Turns what a halted `join` fetched into the member's staged data. */
  stageJoined(member: Member, operation: string): Instruction;

  putBack(member: Member, operation: string): Instruction;
  liftHold(member: Member): Instruction;
  /** Removes what an operation made on a host, and never what it set aside. */
  discard(member: Member, operation: string): Instruction;
  deleteSetAside(member: Member, operation: string): Instruction;
}

export function onEach(
  members: Member[],
  instruction: (member: Member) => Instruction,
  undo?: (member: Member) => Instruction | undefined,
): Step[] {
  return members.map((member) => ({ host: member.host, instruction: instruction(member), undo: undo?.(member) }));
}
