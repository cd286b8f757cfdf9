import type { Lender } from '../../model/checks/tools.js';
import type { UploadSeat } from '../../model/permit.js';
import type { Host } from '../../model/resources.js';
import type { WorkerFacts } from '../../model/situation.js';
import type { Survey } from '../../model/survey.js';
import type { TokenChoice } from '../../model/token.js';
import { describeWorker, workerAsLender } from '../local/worker-facts.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { readFromHost, readFromWorker } from './lend.js';
import { surveyHosts, type SurveyRequest } from './survey.js';
import { acceptedTokens, chooseToken, placeToken, secretsOn, type TokenRequest } from './tokens.js';

export interface HostActivities {
  describeWorker: Activity<null, WorkerFacts>;
  findWorkerTools: Activity<null, Lender>;
  surveyHosts: Activity<SurveyRequest, Survey>;
  /** From `lender`, or else from the worker. */
  lendTool: Activity<UploadSeat & { lender?: Host; tool: string }, void>;
  chooseToken: Activity<TokenRequest, TokenChoice>;
  placeToken: Activity<Omit<UploadSeat, 'to'> & { token: TokenChoice }, boolean>;
}

export function hostActivities(pool: SshPool, searchAttributes: boolean): HostActivities {
  return {
    describeWorker: durable(async () => ({ ...(await describeWorker()), searchAttributes })),
    findWorkerTools: durable(workerAsLender),
    surveyHosts: durable((request, { signal, limits }) => surveyHosts(pool, request, limits.reconnectMs, signal)),
    lendTool: durable(async ({ lender, tool, number, to, ...seat }, { signal }) => {
      const { bytes, content } = await (lender ? readFromHost(pool.shell(lender), tool, signal) : readFromWorker(tool));
      await journalOf(pool, seat, signal).upload(number, to, bytes, '700', content);
    }),
    chooseToken: durable((request) => chooseToken(pool, request)),
    placeToken: durable(async ({ token, number, ...seat }, { signal }) => {
      const [secrets, accepted] = await Promise.all([
        secretsOn(pool, token.layout, seat.host, 'server'),
        acceptedTokens(pool, token, 'server'),
      ]);
      const to = { journal: journalOf(pool, seat, signal), host: seat.host, number, layout: token.layout };
      return placeToken(to, secrets, accepted);
    }),
  };
}
