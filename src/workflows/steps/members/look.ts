import { hostsBesides } from '../../../model/documents/selection.js';
import { RefloatError, refuseIfAny, type Finding } from '../../../model/errors.js';
import type { BlankHost, MemberRequest, Surroundings } from '../../../model/joining.js';
import { unknownHost, type Situation } from '../../../model/situation.js';
import { isMember, serversOf, type Server, type Survey } from '../../../model/survey.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import { apiContact } from '../kubernetes.js';
import { checkPermits, findRecord, suggestWithout, survey, withoutSpares } from '../observe.js';

export type MemberOperation = Operation<'memberReplace'> | Operation<'memberRemove'>;

const BRIEFLY = { reconnectMs: BRIEF_PATIENCE_MS };
/** One more try after a dropped connection, for a host that is probably dead. */
const LEAVER_PATIENCE_MS = 1000;

const runsNoServer = ({ code }: Finding): boolean => code === 'SERVER_NOT_FOUND';

function checkRequest({ target, options }: MemberOperation, { leave, join }: MemberRequest): void {
  const names = hostsBesides(target.hosts, [...(options.without ?? []), ...(leave ? [leave] : [])]).map(
    ({ metadata }) => metadata.name,
  );
  if (join === undefined || names.includes(join)) return;
  const [finding] = unknownHost(join, names).findings as [Finding];
  const hint =
    leave === undefined
      ? `To replace a server that is gone, add --with NEW, or run \`refloat member remove ${join}\`.`
      : "The host that joins needs a Host of its own, with the labels that select the cluster's servers.";
  throw new RefloatError({ ...finding, remedy: `${finding.remedy} ${hint}` });
}

/** Narrows a target with spares to its members and the hosts that the request names. Gives those to go without. */
async function findMembers(operation: MemberOperation, { leave, join }: MemberRequest): Promise<string[]> {
  const { without = [] } = operation.options;
  if (operation.target.pool === undefined) return without;
  const keep = [leave, join].flatMap((name) => name ?? []);
  return withoutSpares(without, await survey(operation, { title: 'find the members', without, keep, reconnectMs: 0 }));
}

/** The host that leaves is looked at by itself, so that the others are not kept waiting for it. */
async function surveyAll(operation: MemberOperation, without: string[], leave?: string): Promise<Survey> {
  const names = hostsBesides(operation.target.hosts, without).map(({ metadata }) => metadata.name);
  const looks = [{ title: 'look at the hosts', without: [...without, ...(leave ? [leave] : [])], ...BRIEFLY }];
  if (leave !== undefined && names.includes(leave)) {
    const others = [...without, ...names.filter((name) => name !== leave)];
    looks.push({ title: `see whether ${leave} answers`, without: others, reconnectMs: LEAVER_PATIENCE_MS });
  }
  const parts = await Promise.all(looks.map((look) => survey(operation, look)));
  const inOrder = <One extends Server>(servers: One[]): One[] => servers.sort((a, b) => (a.host < b.host ? -1 : 1));
  return {
    members: inOrder(parts.flatMap(({ members }) => members)),
    apiOnly: inOrder(parts.flatMap(({ apiOnly }) => apiOnly)),
    failures: parts.flatMap(({ failures }) => failures),
  };
}

function explain(finding: Finding, { leave, join }: MemberRequest): Finding {
  if (finding.host !== join) return suggestWithout(finding);
  if (finding.code === 'ETCD_NOT_FOUND') {
    const apply = `To have Refloat install it, set spec.replicas and run \`refloat apply --heal ${leave ?? join}\`.`;
    return { ...finding, remedy: `${finding.remedy} ${apply}` };
  }
  if (leave !== undefined || finding.code !== 'HOST_UNREACHABLE') return finding;
  const ways = `run \`refloat member replace ${join} --with NEW\`, or \`refloat member remove ${join}\``;
  return { ...finding, remedy: `${finding.remedy} If it is gone for good, ${ways}.` };
}

async function askApi(operation: Operation, servers: Server[]): Promise<Pick<Surroundings, 'api' | 'apiProblems'>> {
  const apiProblems: Finding[] = [];
  for (const server of servers) {
    const { host } = server;
    const contact = server.kubernetes?.facts.unitRunning && apiContact(operation, server);
    if (!contact) continue;
    try {
      const nodes = await operation.step('list the Nodes', { host, ...BRIEFLY }).listNodes(contact);
      return { api: { host, nodes }, apiProblems: [] };
    } catch (error) {
      const { findings } = asRefloatError(error);
      if (findings.some(({ code }) => code === 'CANCELLED')) throw error;
      apiProblems.push(...findings);
    }
  }
  return { apiProblems };
}

/** Whether the host that joins has to be made a server first. */
async function needsInstaller(operation: MemberOperation, seen: Survey, join: string): Promise<boolean> {
  const { layout } = operation.target;
  if (!operation.distribution.joining?.blank || layout.external?.etcd.includes(join)) return false;
  const failures = seen.failures.filter(({ host }) => host === join);
  if (failures.length > 0) return failures.every(runsNoServer);
  return operation.quietly({ host: join, ...BRIEFLY }).isHalfJoined({ layout, host: operation.seat(join).host });
}

function inspect(operation: Operation, join: string, servers: Server[], around: Surroundings): Promise<BlankHost> {
  const server = servers.find(({ host }) => host === around.api?.host);
  const sponsor = server && apiContact(operation, server);
  if (sponsor === undefined) {
    const message = 'No other server has an API server to join it through.';
    const finding: Finding = { code: 'JOIN_IMPOSSIBLE', host: join, message, remedy: 'Run `refloat status`.' };
    throw new RefloatError([finding, ...around.apiProblems]);
  }
  return operation
    .step('see whether it can join', { host: join, ...BRIEFLY })
    .inspectBlank({ layout: operation.target.layout, host: operation.seat(join).host, sponsor });
}

/**
 * The first look, for a change of members. The host that leaves need not answer, and nor need one that runs no server.
 * Those count as left out of the operation.
 */
export async function lookAround(
  operation: MemberOperation,
  request: MemberRequest,
): Promise<{ situation: Situation; around: Surroundings }> {
  const { target, worker, options, distribution } = operation;
  const { leave, join } = request;
  const named = await findMembers(operation, request);
  checkRequest(operation, request);
  const seen = await surveyAll(operation, named, leave);
  const blankName = join !== undefined && (await needsInstaller(operation, seen, join)) ? join : undefined;
  const isExcused = (finding: Finding): boolean =>
    finding.host === join ? blankName !== undefined : finding.host === leave || runsNoServer(finding);
  refuseIfAny(seen.failures.filter((finding) => !isExcused(finding)).map((finding) => explain(finding, request)));

  const servers = serversOf(seen).filter(({ host }) => host !== blankName);
  const staying = servers.filter(({ host }) => host !== leave && host !== join);
  const hosts = servers
    .filter(({ host, kubernetes }) => kubernetes && host !== leave)
    .map(({ host }) => operation.seat(host).host);
  const around: Surroundings = {
    ...(await askApi(operation, staying)),
    upstreams: distribution.joining
      ? await operation.quietly(BRIEFLY).findUpstreams({ layout: target.layout, hosts })
      : [],
    unseen: seen.failures.find(({ host }) => host === leave),
  };
  if (blankName !== undefined) around.blank = await inspect(operation, blankName, staying, around);

  const [members, apiOnly] = [servers.filter(isMember), servers.filter((server) => !isMember(server))];
  const record = await findRecord(operation, members);
  const holders = { members, apiOnly: [...apiOnly, ...(around.blank ? [around.blank] : [])], record };
  refuseIfAny(await checkPermits(operation, holders, options.takeOver ?? false));
  const absent = [...seen.failures.map(({ host }) => host), blankName].flatMap((host) => host ?? []);
  const without = [...new Set([...named, ...absent])];
  return { situation: { target, members, apiOnly, without, record, worker, now: Date.now() }, around };
}
