import { checkAgainst, checkDocuments } from '../model/documents/target.js';
import { clusterIfAny, FAULTS_OF_THE_LIST } from '../model/hardware/list-checks.js';
import { Rules } from '../model/hardware/rules.js';
import { verdictOn, type Verdict } from '../model/hardware/verdict.js';
import { optionSchemas, type Report } from '../model/operation.js';
import { resolveTimeouts } from '../model/timeouts.js';
import { failureOf } from './engine/failed-report.js';
import { asRefloatError, distinct } from './engine/failures.js';
import { begin, inputSchema, operationId } from './engine/run-operation.js';
import { Steps } from './engine/steps.js';
import { checkEverything } from './steps/hardware/survey.js';

/** Says all that is wrong with the machines, and changes nothing. It needs no cluster, and so is no `Operation`. */
export async function hardwareCheck(raw: unknown): Promise<Report> {
  const kind = 'hardwareCheck';
  const id = operationId(kind);
  let name = '';
  let verdict: Verdict;
  try {
    const input = checkAgainst(inputSchema, raw, 'input');
    const options = checkAgainst(optionSchemas[kind], input.options ?? {}, 'options');
    const documents = checkDocuments(input.documents, FAULTS_OF_THE_LIST);
    const cluster = clusterIfAny(documents, input.cluster);
    name = cluster?.metadata.name ?? '';
    const steps = new Steps(resolveTimeouts(cluster?.spec.timeouts, options.timeouts));
    const { operator } = await begin({ operation: id, kind, cluster: name }, options.startedBy, steps, documents);

    const stepper = { step: steps.named.bind(steps) };
    const { hosts, findings } = await checkEverything(stepper, new Rules(cluster, options.skip), documents);
    verdict = verdictOn(hosts, distinct(findings));
    operator.show({ phase: verdict.outcome });
  } catch (error) {
    const { findings } = asRefloatError(error);
    verdict = {
      outcome: 'refused',
      code: findings[0]!.code,
      summary: 'The hardware was not checked.',
      hosts: [],
      findings,
    };
  }

  const report: Report = { version: 1, operation: id, kind, cluster: name, ...verdict, next: [] };
  if (report.outcome === 'done') return report;
  throw failureOf(report);
}
