import { describeHosts } from '../model/describe.js';
import { checkDocuments, resolveTarget } from '../model/documents/target.js';
import type { OperationInput, Report } from '../model/operation.js';
import { serversOf } from '../model/survey.js';
import { surveyHosts, surveyOf } from './hosts/survey.js';
import { SshPool } from './ssh/pool.js';

/** How an operation's hosts stand now, for whoever is about to revive it. Changes nothing. */
export async function lookAgain({ cluster, documents, options }: OperationInput): Promise<Report['hosts']> {
  const target = resolveTarget(checkDocuments(documents), cluster);
  const pool = new SshPool();
  try {
    const survey = await surveyHosts(pool, surveyOf(target, 'without' in options ? options.without : []));
    return describeHosts(survey).map(({ host, state }) => {
      const holder = serversOf(survey).find((member) => member.host === host)?.permit?.operation;
      return { host, state: `${state}; ${holder === undefined ? 'no permit' : `the permit is held by ${holder}`}` };
    });
  } finally {
    await pool.close();
  }
}
