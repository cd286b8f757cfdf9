import type { Swap } from '../../../distributions/distribution.js';
import { checkKubernetesVersion, checkSameKind } from '../../../model/checks/kubernetes.js';
import { checkRestore } from '../../../model/checks/restore.js';
import { chooseTool, noTool, type ToolChoice } from '../../../model/checks/tools.js';
import type { ApiContact } from '../../../model/contact.js';
import { refuseIfAny, type Finding } from '../../../model/errors.js';
import type { WorkerOutcome } from '../../../model/kubernetes.js';
import type { Plan } from '../../../model/operation.js';
import { stepsOn } from '../../../model/plans/common.js';
import { kubernetesPlan } from '../../../model/plans/kubernetes.js';
import { restorePlan } from '../../../model/plans/restore.js';
import type { Situation } from '../../../model/situation.js';
import type { SnapshotSource, Source } from '../../../model/source.js';
import { isMember, serversOf, type Member, type Server } from '../../../model/survey.js';
import type { TokenChoice } from '../../../model/token.js';
import { failuresOf } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { warnOfLostKeys } from './lost-keys.js';
import { previewChanges } from './preview.js';
import { READ_DATABASE } from './recover.js';
import { receiversOf } from './stage.js';
import { swapOf } from './swap.js';

export type RestoreOperation = Operation<'restore' | 'undo'>;

export interface CheckedRestore {
  situation: Situation;
  source: Source;
  /** By host. */
  tools: Record<string, ToolChoice | undefined>;
  /** For data folders it is known only once they have been read. */
  token?: TokenChoice;
  plan: Plan;
  /** For a cluster that has moved: sees to its workers, in place of restarting them. */
  moveWorkers?: (server: ApiContact) => Promise<WorkerOutcome[]>;
}

async function chooseTools(operation: RestoreOperation, members: Member[]): Promise<CheckedRestore['tools']> {
  if (operation.distribution.tools === undefined) return {};
  const needsWorker = members.some((member) => chooseTool(member, members) === undefined);
  const worker = needsWorker ? await operation.quietly().findWorkerTools(null) : undefined;
  return Object.fromEntries(members.map((member) => [member.host, chooseTool(member, members, worker)]));
}

/** It reads the snapshot again, so it is left out where neither that nor any API server has to do with encryption. */
async function checkEncryption(
  operation: RestoreOperation,
  situation: Situation,
  { name, path, facts }: SnapshotSource,
): Promise<void> {
  const servers = serversOf(situation).flatMap(({ host, kubernetes }) =>
    kubernetes?.settings.api ? { host: operation.seat(host).host, file: kubernetes.settings.encryptionConfig } : [],
  );
  if (!servers.some(({ file }) => file !== undefined || facts.kubernetes?.encrypted)) return;
  const snapshot = { name, path, etcdPrefix: facts.kubernetes?.etcdPrefix };
  await operation
    .step('check the encryption keys', { timeout: 'transfer' })
    .checkEncryption({ operation: operation.id, snapshot, servers });
}

/** Refuses a snapshot that the servers could not open, and gives the token that does, where one is needed. */
export async function checkKeys(
  operation: RestoreOperation,
  situation: Situation,
  snapshot: SnapshotSource,
  setAsideBy?: string,
): Promise<TokenChoice | undefined> {
  const { distribution, target, options } = operation;
  refuseIfAny(checkSameKind(situation, snapshot, distribution.token !== undefined));
  // Where there is a token, the snapshot carries its encryption keys under that.
  if (distribution.token === undefined) {
    await checkEncryption(operation, situation, snapshot);
    return undefined;
  }
  return operation.step('check the server token').chooseToken({
    layout: target.layout,
    servers: serversOf(situation).map(({ host }) => operation.seat(host).host),
    snapshot: { name: snapshot.name, tokenHashes: snapshot.facts.kubernetes?.tokenHashes ?? [] },
    given: options.token,
    setAsideBy,
  });
}

/** An option that would do nothing here is a sign of a wrong file, or of a wrong idea of the cluster. */
export function checkOptions({ distribution, options, target }: RestoreOperation): Finding[] {
  const idle = [
    options.token && !distribution.token && 'A token',
    options.killWorkerPods && !distribution.workers?.canKillPods && '--kill-worker-pods',
  ];
  return idle.flatMap((option) =>
    option
      ? {
          code: 'USAGE',
          message: `${option} is for RKE2 and k3s, and this is ${target.layout.distribution}.`,
          remedy: 'Leave it out.',
        }
      : [],
  );
}

/** Named from the very instructions that will run, so that the plan cannot drift from them. */
function stepsFor(
  { distribution }: RestoreOperation,
  swap: Swap,
  source: Source,
  server: Server,
  tool?: ToolChoice,
): string[] {
  const { host } = server;
  const member = isMember(server) ? server : undefined;
  const { tools } = distribution;
  const preparing = member ? distribution.prepare(member).map(({ name }) => name) : [];
  const staging = [
    ...(tool?.lent ? [`borrow ${tool.path} from ${tool.lender ?? 'the worker'}`] : []),
    ...(member && receiversOf(distribution, swap).includes(member) ? ['copy the snapshot'] : []),
    ...(member && tools ? [tools.stage(swap, member, '').name] : []),
  ];
  const stopping = stepsOn(host, [...distribution.hold(swap), ...distribution.kill(swap)]);
  const kept =
    member?.facts.data === undefined
      ? '(it has none)'
      : `${tools ? 'in' : 'by setting it aside in'} ${member.facts.dataWork}`;
  const swapping = [
    ...stepsOn(host, distribution.removeData(swap)).map((name, index) =>
      member && index === 0 ? `${name} ${kept}` : name,
    ),
    ...stepsOn(host, [...distribution.restore(swap), ...distribution.setServerUrl(swap), ...distribution.start(swap)]),
  ];
  if (source.kind === 'snapshot') return [...preparing, ...staging, ...stopping, ...swapping];

  const isRead = member && source.hosts.includes(host);
  const recovering = isRead ? [tools?.recover(member, swap.operation, source).instruction.name ?? READ_DATABASE] : [];
  return [...preparing, ...stopping, ...recovering, ...staging, ...swapping];
}

/** Refuses with every finding at once, or returns the plan. */
export async function checkAndPlan(
  operation: RestoreOperation,
  situation: Situation,
  source: Source,
): Promise<CheckedRestore> {
  const { distribution, options } = operation;
  const { members } = situation;
  const tools = await chooseTools(operation, members);
  const checkingKeys =
    source.kind === 'snapshot' ? checkKeys(operation, situation, source) : Promise.resolve(undefined);
  refuseIfAny([
    ...checkOptions(operation),
    ...checkRestore(situation, source, options),
    ...serversOf(situation).flatMap((server) => distribution.check(server)),
    ...checkKubernetesVersion(
      situation,
      source,
      distribution.upgradesRestoredData || (options.allowOlderVersion ?? false),
    ),
    ...members.filter(({ host }) => distribution.tools && tools[host] === undefined).map(noTool),
    ...(await failuresOf(checkingKeys)),
  ]);
  const token = await checkingKeys;

  const swap = swapOf(operation.id, situation, source);
  const hosts = serversOf(swap).map((server) => ({
    host: server.host,
    steps: stepsFor(operation, swap, source, server, tools[server.host]),
  }));
  const { facts, warnings } = kubernetesPlan(situation, source, options, token);
  const order = { label: 'Order', value: `${swap.seed.host} is restored, and the others join it one at a time` };
  const [lostKeys, preview] = await Promise.all([
    warnOfLostKeys(operation, source),
    previewChanges(operation, situation, source),
  ]);
  const plan = restorePlan(situation, source, {
    hosts,
    facts: [...preview.facts, ...facts, ...(distribution.tools || hosts.length === 1 ? [] : [order])],
    warnings: [...lostKeys, ...preview.warnings, ...distribution.warnings(swap, source.kind), ...warnings],
  });
  return { situation, source, tools, token, plan };
}
