import { mkdirSync } from 'node:fs';
import { startBlankLab } from '../support/built.js';
import { expectExit } from '../support/cluster.js';
import { observe, SECRET_VALUE } from './checker.js';
import { makeDice } from './dice.js';
import { FAULTS, NEED_A_CLUSTER } from './faults.js';
import { OPERATIONS } from './operations.js';
import { playRound } from './round.js';

const STATE_DISK_BYTES = 256 << 20;

/** A cluster's life: it is created, and then put through other operations. Every fourth has a spare host. */
export function planOf(seed, rounds) {
  const dice = makeDice(seed);
  const hosts = dice.below(4) === 0 ? 4 : 3;
  const roundOf = (_, number) => {
    const operation = number === 0 ? 'create' : dice.pick(['restore', 'restore', 'undo', 'rollout', 'backup']);
    const fault = dice.pick(Object.keys(FAULTS).filter((name) => number > 0 || !NEED_A_CLUSTER.includes(name)));
    const moment = { count: dice.below(OPERATIONS[operation].steps), delayMs: dice.below(100) };
    return { number, operation, fault, moment, victim: dice.below(hosts) };
  };
  return { hosts, rounds: Array.from({ length: rounds }, roundOf) };
}

/** Yields each round's result, and ends at the first with a violation, since later ones would only echo it. */
export async function* play({ hosts, rounds }) {
  const lab = await startBlankLab({ hosts });
  try {
    mkdirSync(lab.store);
    for (const host of lab.hosts) await host.mountDisk(host.stateDir, STATE_DISK_BYTES);
    const memory = {};
    for (const round of rounds) {
      const hasNothingToUndo = round.operation === 'undo' && !memory.undone;
      const result = await playRound(lab, memory, hasNothingToUndo ? { ...round, operation: 'restore' } : round);
      yield result;
      if (result.violations.length > 0) return;
      if (memory.base) continue;
      await lab.put('secret', SECRET_VALUE);
      await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
      memory.base = (await observe(lab)).keys;
    }
  } finally {
    await lab.down();
  }
}
