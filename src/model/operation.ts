import { z } from 'zod';
import type { Finding } from './errors.js';
import { applyOptions } from './options/apply.js';
import { backupOptions } from './options/backups.js';
import { certificateOptions } from './options/certificates.js';
import { changeOptions } from './options/common.js';
import { deleteOptions } from './options/delete.js';
import { drillOptions } from './options/drill.js';
import { hardwareCheckOptions } from './options/hardware-check.js';
import { maintenanceOptions } from './options/maintenance.js';
import { memberOptions } from './options/members.js';
import { pluginOptions } from './options/plugins.js';
import { restoreOptions } from './options/restore.js';

export const SHARED_TASK_QUEUE = 'refloat';

/** The options of each public workflow, by its name. */
export const optionSchemas = {
  ...restoreOptions,
  start: z.strictObject(changeOptions),
  ...memberOptions,
  ...certificateOptions,
  ...applyOptions,
  ...backupOptions,
  ...deleteOptions,
  ...drillOptions,
  ...hardwareCheckOptions,
  ...maintenanceOptions,
  ...pluginOptions,
};

export type OperationKind = keyof typeof optionSchemas;
export type OptionsOf<Kind extends OperationKind> = z.infer<(typeof optionSchemas)[Kind]>;

export interface OperationInput<Kind extends OperationKind = OperationKind> {
  version: 1;
  /** May be left out when the documents hold one cluster. */
  cluster?: string;
  documents: unknown[];
  options: OptionsOf<Kind>;
}

export interface Plan {
  title: string;
  facts: { label: string; value: string }[];
  hosts: { host: string; steps: string[] }[];
  warnings: string[];
  /** What would be written on the hosts, when that was asked for. */
  files?: { title: string; text: string }[];
}

/** `change` is what has happened, such as "the members have changed". */
export function stalePlan(change: string): Finding {
  return {
    code: 'PLAN_STALE',
    message: `Since the plan was made, ${change}.`,
    remedy: 'Run the command again, and read the new plan.',
  };
}

export const EXIT_CODES = { done: 0, planned: 0, failed: 1, refused: 2, stopped: 3 } as const;
export type Outcome = keyof typeof EXIT_CODES;

/** A workflow returns this when it is done or planned. Otherwise it fails, with this as the failure's first detail. */
export interface Report {
  version: 1;
  operation: string;
  kind: OperationKind;
  cluster: string;
  outcome: Outcome;
  /** `OK`, or the code of the first finding. */
  code: string;
  summary: string;
  hosts: { host: string; state: string }[];
  findings: Finding[];
  /** What the operator may want to do now. */
  next: string[];
  plan?: Plan;
  /** Facts for programs, which differ by kind. */
  result?: Record<string, unknown>;
}

export interface OperationState {
  operation: string;
  kind: OperationKind;
  cluster: string;
  startedBy: string;
  phase: string;
  waitingFor?: 'approval' | 'resume';
}

/** Kept in the workflow's memo, so that it can be read with no worker. */
export interface OperationMemo {
  state?: OperationState;
  plan?: Plan;
}

/** The heartbeat of an activity that moves bytes. */
export interface TransferProgress {
  bytes: number;
  total?: number;
}

/** An update with no argument. It is refused unless a plan is waiting. */
export const APPROVE_UPDATE = 'approve';
export const PAUSE_SIGNAL = 'pause';
export const RESUME_SIGNAL = 'resume';

/** All are keywords. */
export const SEARCH_ATTRIBUTES = { cluster: 'RefloatCluster', kind: 'RefloatKind', operation: 'RefloatOperation' };
