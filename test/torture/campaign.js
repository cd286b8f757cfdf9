import { mkdirSync } from 'node:fs';
import { makeAgeKey } from '../lab/age.js';
import { startS3 } from '../lab/s3.js';
import { startBlankLab } from '../support/built.js';
import { expectExit } from '../support/cluster.js';
import { observe, SECRET_VALUE } from './checker.js';
import { makeDice } from './dice.js';
import { FAULTS, FAULTS_OF_A_CREATION } from './faults.js';
import { OPERATIONS } from './operations.js';
import { playRound } from './round.js';

const STATE_DISK_BYTES = 256 << 20;

/** A cluster's life: it is created, and then put through other operations. One in four has a spare host, and one in four an S3 store. */
export function planOf(seed, rounds) {
  const dice = makeDice(seed);
  const hosts = dice.below(4) === 0 ? 4 : 3;
  const hasS3 = dice.below(4) === 0;
  const nextOperation = dice.deck(['restore', 'restore', 'undo', 'rollout', 'backup']);
  const nextFault = dice.deck(Object.keys(FAULTS));
  const roundOf = (_, number) => {
    const operation = number === 0 ? 'create' : nextOperation();
    const fault = number === 0 ? dice.pick(FAULTS_OF_A_CREATION) : nextFault();
    const moment = { count: dice.below(OPERATIONS[operation].steps), delayMs: dice.below(100) };
    return { number, operation, fault, moment, victim: dice.below(hosts) };
  };
  return { hosts, hasS3, rounds: Array.from({ length: rounds }, roundOf) };
}

const asRestore = ({ moment, ...round }) => ({
  ...round,
  operation: 'restore',
  moment: { ...moment, count: moment.count % OPERATIONS.restore.steps },
});

async function backUpToS3(lab) {
  lab.s3 = await startS3();
  const { identity } = await makeAgeKey();
  lab.describe({ backup: { store: { s3: lab.s3.spec }, compression: 'gzip', encryption: { identity } } });
}

/** Yields each round's result, and ends at the first with a violation, since later ones would only echo it. */
export async function* play({ hosts, hasS3, rounds }) {
  const lab = await startBlankLab({ hosts });
  try {
    mkdirSync(lab.store);
    if (hasS3) await backUpToS3(lab);
    for (const host of lab.hosts) await host.mountDisk(host.stateDir, STATE_DISK_BYTES);
    const memory = {};
    for (const round of rounds) {
      const hasNothingToUndo = round.operation === 'undo' && !memory.undone;
      const result = await playRound(lab, memory, hasNothingToUndo ? asRestore(round) : round);
      yield result;
      if (result.violations.length > 0) return;
      if (memory.base) continue;
      await lab.put('secret', SECRET_VALUE);
      await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
      memory.base = (await observe(lab)).keys;
    }
  } finally {
    await Promise.all([lab.down(), lab.s3?.down()]);
  }
}

export async function violationsOf(plan) {
  const found = [];
  for await (const { violations } of play(plan)) found.push(...violations);
  return found;
}
