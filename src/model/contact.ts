import type { HostedSeat } from './hosted/record.js';
import type { Instruction } from './instruction.js';
import type { ApiEndpoint } from './kubernetes.js';
import type { ClientEndpoint } from './member.js';
import type { Seat } from './permit.js';
import type { ClientSpec } from './resources.js';

/** How an operation reaches one etcd. */
export interface Contact extends Seat {
  endpoint: ClientEndpoint;
  client?: ClientSpec;
}

/** With a way to tell whether it still runs: the distribution's pulse, or the background step that it is. */
export interface Watched extends Contact {
  pulse: { instruction: Instruction } | { stepKey: string };
}

/** How an operation reaches one API server. */
export interface ApiContact extends Seat {
  api: ApiEndpoint;
}

/** How an operation reaches the API that has a cluster's Nodes. */
export type NodesContact = ApiContact | HostedSeat;
