import type { Report } from '../model/operation.js';
import { PLANNED, type Conclusion, type Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { planUpkeep } from './steps/backups/upkeep.js';

async function applyRunbook(operation: Operation<'apply'>): Promise<Conclusion> {
  const { name } = operation.target;
  const changes = [await planUpkeep(operation)].filter((change) => change !== undefined);
  if (changes.length === 0)
    return { summary: `${name} is as the file says. Nothing was changed.`, result: { changed: false } };

  const plan = {
    title: `Apply the file to ${name}`,
    facts: changes.flatMap(({ facts }) => facts),
    hosts: changes.flatMap(({ hosts }) => hosts),
    warnings: changes.flatMap(({ warnings }) => warnings),
  };
  if (!(await operation.agree(plan))) return PLANNED;

  const done: Conclusion[] = [];
  for (const change of changes) done.push(await change.carryOut());
  return {
    summary: done.map(({ summary }) => summary).join(' '),
    hosts: done.find(({ hosts }) => hosts)?.hosts ?? operation.hosts,
    result: Object.assign({ changed: true }, ...done.map(({ result }) => result)) as Report['result'],
  };
}

/** Makes the hosts and the schedules match the documents. */
export function apply(input: unknown): Promise<Report> {
  return runOperation('apply', input, applyRunbook);
}
