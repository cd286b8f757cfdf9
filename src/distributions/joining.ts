import type { Instruction } from '../model/instruction.js';
import type { BlankHost, JoinRecipe, Upstream } from '../model/joining.js';
import type { Probe } from './host/probe.js';

/** What a host that may be blank says of itself. */
export interface BlankFacts {
  nodeName: string;
  halfJoined: boolean;
  /** By program. One that is missing has an empty version. */
  versions: Record<string, string>;
  /** The files that show it to belong to a cluster. */
  traces: string[];
}

/** A short-lived credential with which one host joins. */
export interface JoinToken {
  id: string;
  secret: string;
  expires: string;
}

/** For a distribution whose installer makes a server of a host that has only the programs. */
export interface BlankJoin {
  /** Changes nothing. Without `dataDir` it does not look for data. */
  survey(stateDir: string, dataDir?: string): Instruction;
  parseSurvey(output: string): BlankFacts;
  /** `get` reads an object from the sponsor's API. Addresses are those of the two Hosts. */
  recipe(
    sponsor: { probe: Probe; get: (path: string) => Promise<string | undefined>; address: string },
    address: string,
  ): Promise<JoinRecipe>;

  tokenPath(id: string): string;
  tokenObject(token: JoinToken): object;
  /** The installer's own files, by path. They hold the token. */
  files(host: BlankHost, given: { token: JoinToken; ca: string; ignoredChecks: string[] }): Record<string, string>;

  /** Marks a host that is still blank as being joined, and fails on any other. */
  begin(host: BlankHost): Instruction;
  check(host: BlankHost): Instruction;
  /** It cannot go on after a reboot: `undo`, and begin again. */
  join(host: BlankHost): Instruction;
  finish(host: BlankHost): Instruction;
  /** Makes a marked host blank again, and leaves any other alone. */
  undo(host: BlankHost): Instruction;
}

/** What a change of members needs of a Kubernetes distribution. */
export interface Joining {
  upstreams(probe: Probe): Promise<Omit<Upstream, 'host'>[]>;
  /** The API paths of what would keep another machine from taking a Node's name. */
  nameLocks(nodeName: string): string[];
  blank?: BlankJoin;
}
