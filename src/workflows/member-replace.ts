import type { MemberChange } from '../model/checks/member-change.js';
import { isBlank } from '../model/checks/replace.js';
import type { Decimal } from '../model/member.js';
import type { Report } from '../model/operation.js';
import { isMember, type Server } from '../model/survey.js';
import type { TokenChoice } from '../model/token.js';
import { PLANNED, type Conclusion, type Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { prove, verifyAndFinish } from './steps/finish.js';
import { holding } from './steps/holding.js';
import { awaitApis } from './steps/kubernetes.js';
import { departedState } from './steps/members/depart.js';
import { joinBlank } from './steps/members/join-blank.js';
import { lookAround } from './steps/members/look.js';
import { decide, planOf } from './steps/members/plan.js';
import { rejoin } from './steps/members/rejoin.js';
import { peersIn, type Arriving } from './steps/members/seats.js';
import { awaitReady } from './steps/start-members.js';

type Replacing = Operation<'memberReplace'>;

/** The sponsor comes first, since the token that it runs with is the one that counts. */
async function findToken(
  operation: Replacing,
  { sponsor }: MemberChange,
  { host }: Server,
): Promise<TokenChoice | undefined> {
  if (!operation.distribution.token) return undefined;
  const servers = [sponsor.host, host].map((name) => operation.seat(name).host);
  return operation.step('find the server token').chooseToken({ layout: operation.target.layout, servers });
}

/** Gives the server's member id, if it runs etcd. */
async function verify({ held, cluster }: Arriving, server: Server): Promise<Decimal | undefined> {
  const members = [...cluster.serving, ...[server].filter(isMember)];
  let memberId: Decimal | undefined;
  held.passPointOfNoReturn(`${server.host} has joined, and has not been verified.`);
  held.operation.phase('verify');
  await verifyAndFinish(held, [server], async () => {
    const seen = await awaitReady(held, 'wait for every member', members, { etcdClusterId: cluster.etcdClusterId });
    const own = seen.find(({ host }) => host === server.host)?.status;
    memberId = own?.memberId;
    // A server that joins by itself has chosen its own name and address.
    if (own?.members) held.learnOutcome({ members: peersIn(own.members) });
    await prove(held, members);
    await awaitApis(held, [server]);
  });
  return memberId;
}

async function replace(operation: Replacing, change: Arriving, token: TokenChoice | undefined): Promise<Conclusion> {
  const { held, cluster, departure, arrival } = change;
  const { host } = arrival.server;
  if (isBlank(arrival.server)) await joinBlank(change, arrival.server, operation.options.ignorePreflightErrors ?? []);
  else await rejoin(change, token);
  const server = held.servers.find((one) => one.host === host)!;
  const memberId = await verify(change, server);

  if (held.keepsToken) {
    operation.next.push(
      `The settings of ${host} give another token, so ${operation.distribution.token?.keptIn(server)} gives it the cluster's. Delete that file once they are right.`,
    );
  }
  const { name } = operation.target;
  const role = isMember(server)
    ? `a voting member of ${name}, with the same data as the others`
    : `a server of ${name}`;
  return {
    summary: `${host} is ${role}.${departure ? ` ${departure.name} has left.` : ''}`,
    hosts: [
      ...[...cluster.serving, server].map((one) => ({ host: one.host, state: 'serving' })),
      ...departedState(departure),
    ],
    result: { changed: true, memberId, removedMemberId: departure?.seat?.id, removedNode: departure?.node },
  };
}

/** Gives a host a fresh copy of a serving cluster's data: in its own place, or in that of a server that leaves. */
export function memberReplace(input: unknown): Promise<Report> {
  return runOperation('memberReplace', input, async (operation) => {
    const { host, with: successor } = operation.options;
    const request = successor === undefined ? { join: host } : { leave: host, join: successor };
    const { situation, around } = await lookAround(operation, request);
    const planned = decide(operation, situation, around, request);
    if (planned.arrival === undefined) {
      const summary = `${successor} is in ${operation.target.name} already, and ${host} is not. Nothing was changed.`;
      return { summary, result: { changed: false } };
    }
    const token = await findToken(operation, planned, planned.arrival.server);
    if (!(await operation.agree(planOf(operation, situation, around, planned)))) return PLANNED;

    return holding(operation, situation, (held) => {
      const { arrival, ...change } = decide(operation, held.situation, around, request);
      if (arrival !== undefined) return replace(operation, { ...change, arrival, held, around }, token);
      return Promise.resolve({ summary: `${successor} has joined meanwhile.`, result: { changed: false } });
    });
  });
}
