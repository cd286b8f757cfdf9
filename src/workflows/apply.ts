import { refuseIfAny } from '../model/errors.js';
import type { Report } from '../model/operation.js';
import { PLANNED, type Conclusion, type Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { planUpkeep } from './steps/backups/upkeep.js';
import { planMembers } from './steps/build/members.js';
import type { Done } from './steps/change.js';
import { applyHosted } from './steps/hosted/apply.js';
import { planPlugins } from './steps/plugins/of-file.js';

async function applyRunbook(operation: Operation<'apply'>): Promise<Conclusion> {
  const { name } = operation.target;
  const { heal } = operation.options;
  const members = await planMembers(operation);
  const upkeep = heal === undefined ? await planUpkeep(operation, members.creates) : undefined;
  const plugins = heal === undefined ? await planPlugins(operation, members.creates) : undefined;
  const changes = [members.change, upkeep, plugins].filter((change) => change !== undefined);
  if (changes.length === 0) {
    const found = heal === undefined ? `${name} is as the file says.` : `${heal} has no member to replace.`;
    return { summary: `${found} Nothing was changed.`, result: { changed: false } };
  }

  const plan = {
    title: heal === undefined ? `Apply the file to ${name}` : `Replace the member on ${heal}`,
    facts: changes.flatMap(({ facts }) => facts),
    hosts: changes.flatMap(({ hosts }) => hosts),
    warnings: changes.flatMap(({ warnings }) => warnings),
    files: members.change?.files,
  };
  if (!(await operation.agree(plan))) return PLANNED;

  const done: Done[] = [];
  for (const change of changes) {
    done.push(await change.carryOut());
    operation.failure = { outcome: 'failed', summary: `${done[0]!.summary} The rest is not applied.` };
  }
  const summary = done.map((part) => part.summary).join(' ');
  operation.failure = { outcome: 'failed', summary };
  refuseIfAny(done.flatMap(({ failures = [] }) => failures));
  return {
    summary,
    hosts: done.find(({ hosts }) => hosts)?.hosts ?? operation.hosts,
    result: Object.assign({ changed: true }, ...done.map(({ result }) => result)) as Report['result'],
  };
}

/** Makes the hosts and the schedules match the documents. */
export function apply(input: unknown): Promise<Report> {
  return runOperation('apply', input, applyRunbook, applyHosted);
}
