// One operation, one fault, what the manual then tells an operator to do, and the check.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../lab/index.js';
import { takeCredentials } from '../support/built.js';
import { startWriter } from '../support/steady-writer.js';
import { resetTraps, stopAt } from '../support/step-traps.js';
import { observe, violationsIn } from './checker.js';
import { FAULTS, HARMLESS } from './faults.js';
import { APPLY, OPERATIONS, START } from './operations.js';

const LIMIT_MS = 200_000;
const WRITE_EVERY_MS = 40;
const announcedBy = ({ output }) => [...output.stderr.matchAll(/^started +(.*)$/gm)].map(([, step]) => step);

/** `moment` counts announced steps, or is a step at which the victim is made to wait. Gives the step, if it was reached. */
async function strike(scene, { operation, fault, moment }) {
  const trap = moment.step && (await stopAt(scene.victim, moment.when, moment.step));
  const command = (scene.command = scene.lab.spawnRefloat(...OPERATIONS[operation].args));
  let hasEnded = false;
  void command.done.then(() => (hasEnded = true));
  const isDue = () => hasEnded || announcedBy(command).length > moment.count;
  await (trap ? trap.reached() : until(isDue, { timeout: LIMIT_MS, interval: 5, what: 'the moment of the fault' }));
  await sleep(moment.delayMs ?? 0);
  if (hasEnded) return undefined;
  const step = announcedBy(command).at(-1);
  await FAULTS[fault](scene);
  await trap?.release();
  return step;
}

function inTime(command) {
  const ending = sleep(LIMIT_MS, undefined, { ref: false }).then(() => {
    throw new Error(`The command has not ended:\n${command.output.stderr.slice(-1500)}`);
  });
  return Promise.race([command.done, ending]);
}

/** Follows the operation to its report, and then brings a stopped or unfinished cluster back. */
async function settle(scene, { operation }) {
  const follow = async (command) => {
    const result = await inTime(command);
    scene.output += result.stderr + result.stdout;
    return result;
  };
  const run = (...args) => follow(scene.lab.spawnRefloat(...args));
  let result = await follow(scene.command);
  if (result.signal || result.json?.code === 'RUNNER_DIED') {
    const [, id] = /^Operation (\S+)$/m.exec(result.stderr);
    result = await run('ops', 'resume', id, '--yes', '-o', 'json');
  }
  const reports = [result, scene.rival].map((one) => one?.json);
  if (reports.some((report) => report?.outcome === 'stopped') && operation !== 'create') await run(...START);
  const isUnfinished = OPERATIONS[operation].args === APPLY && result.code !== 0;
  if (isUnfinished) await run(...APPLY);
  return result.json;
}

/** What the reports say must be what the hosts show. */
function untruths({ before, after, rival }, { operation, fault }, report) {
  const rewinds = [['restore', 'undo'].includes(operation) && report, rival?.json].filter(Boolean);
  const isReplaced = before && after && after.id !== before.id;
  return [
    fault in HARMLESS && report.outcome !== 'done' && `it ended as ${report.outcome} (${report.code}), and not as done`,
    rival?.json?.outcome === 'done' &&
      report.code === 'NO_QUORUM' &&
      'it took a restored cluster for one with no quorum',
    report.code === 'UNEXPECTED' && `it met a bug: ${report.findings[0].message}`,
    after &&
      !isReplaced &&
      rewinds.some(({ outcome }) => outcome === 'done') &&
      'it is done, and the cluster is as before',
    isReplaced &&
      rewinds.every(({ outcome }) => ['failed', 'refused'].includes(outcome)) &&
      'the data was replaced, and no report says so',
  ].filter(Boolean);
}

/** `memory` has the keys of the snapshot `base`, and those that an undo would return to, if that is known. */
export async function playRound(lab, memory, round) {
  const { operation, number, victim } = round;
  const scene = { lab, victim: lab.hosts[victim], output: '' };
  await resetTraps(lab);
  OPERATIONS[operation].prepare?.(lab, number);
  scene.before = operation === 'create' ? undefined : await observe(lab);
  const writer = scene.before && (await startWriter(lab, lab.hosts, WRITE_EVERY_MS));
  const violations = [];
  let step, report;
  try {
    step = await strike(scene, round);
    report = await settle(scene, round);
    if (operation === 'create') await takeCredentials(lab);
    await writer?.stop();
    scene.after = await observe(lab);
  } catch (error) {
    violations.push(`no cluster serves at the end: ${error.message}`);
    await writer?.stop();
  }

  const { before, after, rival } = scene;
  const acknowledgedBy = writer?.acknowledgedBy ?? new Map();
  const promised = [(operation === 'restore' || rival) && memory.base, operation === 'undo' && memory.undone].filter(
    Boolean,
  );
  const mayLoseMore = rival !== undefined && ['restore', 'undo'].includes(operation);
  violations.push(...(await violationsIn({ ...scene, acknowledgedBy, promised, mayLoseMore })));
  if (report) violations.push(...untruths(scene, round, report));

  if (before && after && after.id !== before.id) {
    const written = [...acknowledgedBy].filter(([, id]) => id === before.id).map(([key]) => key);
    memory.undone = mayLoseMore ? undefined : new Set([...before.keys, ...written]);
  }
  const output = scene.output + (rival ? `\nThe rival:\n${rival.stderr}${rival.stdout}` : '');
  const steps = announcedBy(scene.command).length;
  return { ...round, step, steps, outcome: report?.outcome, code: report?.code, violations, output };
}
