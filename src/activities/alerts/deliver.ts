import { request as plainRequest } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { ExponentialBackoff, handleWhen, noJitterGenerator, retry } from 'cockatiel';
import type { Alert } from '../../model/alerts.js';
import { RefloatError } from '../../model/errors.js';
import { resolveReference } from '../local/references.js';
import { isTransient } from '../patience.js';
import { isWorkersOwn } from '../local/own-addresses.js';
import { confinement } from '../local/trust.js';

const ANSWER_MS = 5000;
const BACKOFF = new ExponentialBackoff({ initialDelay: 1000, generator: noJitterGenerator });

export interface Delivery extends Alert {
  retries: number;
}

/** Any part of the URL may be the secret, so no message quotes it, or an error that could. */
function undelivered({ field }: Alert, cause: string, transient = false): RefloatError {
  return new RefloatError(
    {
      code: 'ALERT_UNDELIVERED',
      message: `Nothing was delivered to alerts.${field}: ${cause}.`,
      remedy: 'Check the URL, and that the worker can reach it.',
    },
    { transient },
  );
}

async function urlOf(alert: Alert): Promise<URL> {
  const text = (await resolveReference(alert.url, `alerts.${alert.field}`)).trim();
  if (/^https?:\/\/\S+$/i.test(text) && URL.canParse(text)) return new URL(text);
  throw undelivered(alert, 'it does not hold one http:// or https:// URL');
}

/** Unlike `fetch`, this takes a password in the URL, and any port. */
function statusOf(url: URL, body: string | undefined): Promise<number> {
  return new Promise((resolve, reject) => {
    const request = url.protocol === 'https:' ? tlsRequest : plainRequest;
    const headers = { 'user-agent': 'refloat', ...(body && { 'content-type': 'application/json' }) };
    const options = { method: body ? 'POST' : 'GET', headers, agent: false, signal: AbortSignal.timeout(ANSWER_MS) };
    request(url, options, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    })
      .on('error', reject)
      .end(body);
  });
}

async function sendOnce(alert: Alert, url: URL): Promise<void> {
  const status = await statusOf(url, alert.body && JSON.stringify(alert.body)).catch(
    ({ name, code = name }: NodeJS.ErrnoException) => {
      const cause =
        name === 'AbortError' ? `it did not answer in ${ANSWER_MS / 1000} s` : `the request failed with ${code}`;
      throw undelivered(alert, cause, true);
    },
  );
  if (status >= 200 && status < 300) return;
  const cause = `it answered with HTTP ${status}${status < 400 ? ', and redirects are not followed' : ''}`;
  throw undelivered(alert, cause, status >= 500 || status === 408 || status === 429);
}

export async function deliver(delivery: Delivery, signal?: AbortSignal): Promise<void> {
  const url = await urlOf(delivery);
  if (confinement() && (await isWorkersOwn(url)))
    throw undelivered(delivery, "it is at an address of the worker's own");
  const policy = retry(handleWhen(isTransient), { maxAttempts: delivery.retries, backoff: BACKOFF });
  await policy.execute(() => sendOnce(delivery, url), signal);
}
