// `make torture`. See docs/torture.md.
import { randomInt } from 'node:crypto';
import { planOf, play } from './campaign.js';

const numberIn = (name, fallback) => {
  const text = process.env[name] || String(fallback);
  if (/^\d+$/.test(text)) return Number(text);
  console.error(`torture: ${name} must be a whole number, and is "${text}".`);
  process.exit(2);
};
const [first, seeds, rounds] = [numberIn('SEED', randomInt(1e6)), numberIn('SEEDS', 20), numberIn('ROUNDS', 11)];

const results = [];
for (let seed = first; seed < first + seeds; seed++) {
  for await (const result of play(planOf(seed, rounds))) {
    const { number, operation, fault, moment, step, steps, outcome, code, violations, output } = result;
    results.push(result);
    const struck =
      step === undefined
        ? `ended after ${steps} steps, before its fault`
        : `${fault}, at step ${moment.count + 1} of ${steps}, "${step}"`;
    console.log(`seed ${seed} round ${number}: ${operation}: ${struck}: ${outcome} (${code})`);
    if (violations.length === 0) continue;
    console.log([output, ...violations.map((violation) => `VIOLATION: ${violation}`)].join('\n'));
    console.log(`Run it again with: make torture SEED=${seed} SEEDS=1 ROUNDS=${number + 1}`);
  }
}

const faulted = results.filter(({ step }) => step !== undefined);
const counts = {};
for (const { fault, operation } of faulted) (counts[fault] ??= {})[operation] = (counts[fault][operation] ?? 0) + 1;
console.table(counts);
const broken = results.filter(({ violations }) => violations.length > 0).length;
console.log(`${faulted.length} faulted operations, ${broken} with a violation`);
process.exit(broken > 0 ? 1 : 0);
