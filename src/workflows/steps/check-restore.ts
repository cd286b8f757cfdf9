import type { Distribution } from '../../distributions/distribution.js';
import { checkRestore } from '../../model/checks/restore.js';
import { chooseTool, noTool, type ToolChoice } from '../../model/checks/tools.js';
import { refuseIfAny } from '../../model/errors.js';
import type { Plan } from '../../model/operation.js';
import { stepsOn } from '../../model/plans/common.js';
import { restorePlan } from '../../model/plans/restore.js';
import type { Situation } from '../../model/situation.js';
import type { Source } from '../../model/source.js';
import type { Member } from '../../model/survey.js';
import type { Operation } from '../engine/operation.js';

export type RestoreOperation = Operation<'restore' | 'undo'>;

export interface CheckedRestore {
  situation: Situation;
  source: Source;
  /** By host. */
  tools: Record<string, ToolChoice | undefined>;
  plan: Plan;
}

async function chooseTools(operation: RestoreOperation, members: Member[]): Promise<CheckedRestore['tools']> {
  const needsWorker = members.some((member) => chooseTool(member, members) === undefined);
  const worker = needsWorker ? await operation.quietly().findWorkerTools(null) : undefined;
  return Object.fromEntries(members.map((member) => [member.host, chooseTool(member, members, worker)]));
}

/** Named from the very instructions that will run, so that the plan cannot drift from them. */
function stepsFor(
  operation: RestoreOperation,
  members: Member[],
  source: Source,
  member: Member,
  tool?: ToolChoice,
): string[] {
  const distribution: Distribution = operation.distribution;
  const swap = { operation: operation.id, members };
  const { host, facts } = member;
  const staging = [
    ...(tool?.lent ? [`borrow ${tool.path} from ${tool.lender ?? 'the worker'}`] : []),
    'copy the snapshot',
    distribution.stage(swap, member, '').name,
  ];
  const stopping = stepsOn(host, [distribution.hold(swap), ...distribution.kill(swap)]);
  const settingAside = stepsOn(host, distribution.removeData(swap)).map((name) =>
    facts.data === undefined ? `${name} (it has none)` : `${name} in ${facts.dataWork}`,
  );
  const starting = stepsOn(host, [
    ...distribution.restore(swap),
    ...distribution.setServerUrl(swap),
    ...distribution.start(swap),
  ]);
  if (source.kind === 'snapshot') return [...staging, ...stopping, ...settingAside, ...starting];

  const recovering = source.hosts.includes(host)
    ? [distribution.recover(member, operation.id, source).instruction.name]
    : [];
  return [...stopping, ...recovering, ...staging, ...settingAside, ...starting];
}

/** Refuses with every finding at once, or returns the plan. */
export async function checkAndPlan(
  operation: RestoreOperation,
  situation: Situation,
  source: Source,
): Promise<CheckedRestore> {
  const { members } = situation;
  const tools = await chooseTools(operation, members);
  refuseIfAny([
    ...checkRestore(situation, source, operation.options),
    ...members.filter(({ host }) => tools[host] === undefined).map(noTool),
  ]);
  const hosts = members.map((member) => ({
    host: member.host,
    steps: stepsFor(operation, members, source, member, tools[member.host]),
  }));
  return { situation, source, tools, plan: restorePlan(situation, source, hosts) };
}
