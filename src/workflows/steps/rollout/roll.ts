import { CancellationScope, sleep } from '@temporalio/workflow';
import { membersIn } from '../../../model/build/scene.js';
import { findingsOf, RefloatError, type Finding } from '../../../model/errors.js';
import { describeMove } from '../../../model/plans/rollout.js';
import { expiredSetAside } from '../../../model/set-aside.js';
import { alarmsOf } from '../../../model/rollout/checks.js';
import type { Move, Wish } from '../../../model/rollout/moves.js';
import { nextMove } from '../../../model/rollout/next-move.js';
import { setAsideOperations } from '../../../model/survey.js';
import { countOf } from '../../../model/units.js';
import { asRefloatError, failuresOf, hasCode } from '../../engine/failures.js';
import type { Conclusion } from '../../engine/operation.js';
import { prove } from '../finish.js';
import { join, moveLeader, promote, withdraw } from './join.js';
import type { Rolling } from './rolling.js';
import { update } from './update.js';

/** Leadership that keeps coming back is a fault of the cluster's, and handing it over again would not end. */
const MOST_HANDOVERS = 3;

function offPlan(agreed: Move, instead: Move | undefined): Finding {
  return {
    code: 'ROLLOUT_INTERRUPTED',
    message: `The plan has next that ${describeMove(agreed)}, but ${instead ? `now ${describeMove(instead)}` : 'that is no longer needed'}.`,
    remedy: 'Run `refloat status`, and then `refloat apply` for a new plan.',
  };
}

/** Looks until the next safe move is the agreed one, since an election or a reboot passes. It makes no other. */
async function awaitTurn(rolling: Rolling, wish: Wish, agreed: Move): Promise<Move> {
  const { operation } = rolling.tenure;
  const deadline = Date.now() + operation.timeouts.reconnect;
  for (let pauseMs = 250, title: string | undefined; ; pauseMs = Math.min(2 * pauseMs, 10_000)) {
    const obstacles = await rolling.observe(title).then(
      () => [],
      (error: unknown) => (hasCode(error, 'NO_QUORUM') ? findingsOf(error) : Promise.reject(error as Error)),
    );
    const { move, refusal } = obstacles.length === 0 ? nextMove(rolling.standing, wish) : {};
    const isHandover = move?.kind === 'moveLeader' && ['remove', 'update'].includes(agreed.kind);
    if (move?.host === agreed.host && (move.kind === agreed.kind || isHandover)) return move;
    if (Date.now() >= deadline)
      throw new RefloatError(obstacles.length > 0 ? obstacles : (refusal ?? offPlan(agreed, move)));
    title = pauseMs > 1000 ? `wait for ${refusal?.host ?? move?.host ?? 'the cluster'} to be as planned` : undefined;
    await sleep(pauseMs);
  }
}

async function make(rolling: Rolling, wish: Wish, agreed: Move): Promise<void> {
  for (let handovers = 0; ; handovers++) {
    const move = await awaitTurn(rolling, wish, agreed);
    const { kind, host, to } = move;
    if (kind === 'join') return join(rolling, host);
    if (kind === 'promote') return promote(rolling, host);
    if (kind === 'update') return update(rolling, host);
    if (kind === 'retire') return CancellationScope.nonCancellable(() => rolling.retire(host));
    if (kind === 'remove') return CancellationScope.nonCancellable(() => rolling.remove(host, rolling.seatOn(host)!));
    if (handovers === MOST_HANDOVERS) throw new RefloatError(offPlan(agreed, move));
    await moveLeader(rolling, host, to!);
  }
}

/** A member that has proved itself, or one that has lost its seat, is halfway through something that must end. */
function finishes(move: Move, earlier: Move | undefined): boolean {
  return (
    (earlier?.kind === 'promote' && move.kind === 'remove') || (earlier?.kind === 'remove' && move.kind === 'retire')
  );
}

async function makeEach(rolling: Rolling, wish: Wish, moves: Move[]): Promise<void> {
  const { operation } = rolling.tenure;
  const agreed = moves.filter(({ kind }) => kind !== 'moveLeader');
  for (const [index, move] of agreed.entries()) {
    const done = moves.indexOf(move);
    const summary = `The rollout stopped after ${done} of ${countOf(moves.length, 'move')}. \`refloat apply\` goes on from there.`;
    operation.failure = { outcome: 'failed', summary };
    operation.phase(`move ${done + 1} of ${moves.length}: ${move.kind} ${move.host}`);
    if (finishes(move, agreed[index - 1])) {
      await CancellationScope.nonCancellable(() => make(rolling, wish, move));
    } else {
      if (rolling.newcomer === undefined) await operation.pauseIfAsked();
      await make(rolling, wish, move);
    }
  }
}

/** What fails here leaves the cluster as it is, so it is not worth a failure. */
async function deleteExpiredData({ tenure, live }: Rolling): Promise<void> {
  const { operation, held, scene } = tenure;
  const members = live.serving.filter(({ host }) => tenure.hosts.includes(host));
  const expired = expiredSetAside(
    held.record,
    setAsideOperations(membersIn(scene)),
    scene.cluster.spec.setAside,
    Date.now(),
  );
  await held.attemptEach(members, (planner, member) => {
    const own = expired.filter((old) => setAsideOperations([member]).includes(old));
    return planner.apply(...own.flatMap((old) => operation.distribution.deleteSetAside(member, old)));
  });
}

/** Makes the agreed moves, looking before each. Whatever stops it, no member is left half in or half out. */
export async function roll(rolling: Rolling, wish: Wish, moves: Move[]): Promise<Conclusion> {
  const { tenure } = rolling;
  const { operation, held } = tenure;
  const { name } = operation.target;
  try {
    await makeEach(rolling, wish, moves);
  } catch (error) {
    const { newcomer } = rolling;
    if (hasCode(error, 'NO_QUORUM')) held.passPointOfNoReturn(`${name} has no quorum, so the rollout stopped.`);
    if (newcomer === undefined || hasCode(error, 'PERMIT_LOST')) throw error;
    const failures = await CancellationScope.nonCancellable(() => failuresOf(withdraw(rolling, newcomer)));
    if (failures.length === 0) operation.next.push(`${newcomer} had not proved itself, and was taken out again.`);
    else held.passPointOfNoReturn(`${newcomer} did not join, and could not be taken out again. No data was deleted.`);
    const whileUndoing = failures.map((one) => ({ ...one, message: `While taking ${newcomer} out: ${one.message}` }));
    throw new RefloatError([...asRefloatError(error).findings, ...whileUndoing]);
  }

  operation.phase('verify');
  operation.failure = { outcome: 'failed', summary: `Every move was made, but ${name} is not verified.` };
  await rolling.observe('look at the result');
  await rolling.record({});
  const { serving, listed } = rolling.live;
  if (alarmsOf(rolling.live).length === 0) await prove(held, serving);
  else operation.next.push('The NOSPACE alarm is still on. Run `refloat defrag`, which lifts it.');
  await deleteExpiredData(rolling);

  const versions = [...new Set(serving.map(({ status }) => status?.version))].join(' and ');
  return {
    summary: `${name} has ${countOf(listed.length, 'member')} on etcd ${versions}, after ${countOf(moves.length, 'move')}.`,
    hosts: tenure.states(),
    result: { moves, endpoints: serving.flatMap(({ settings }) => settings.clientUrls) },
  };
}
