// A webhook receiver on loopback, and a reader of a worker's metrics.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { scratchDir } from '../lab/workspace.js';

export const URL_SECRET = 'only-the-receiver-may-see-this';

/** `spec` is a cluster's `alerts`. `answer` gives each request's status, or nothing to leave it unanswered. */
export async function startReceiver() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    const status = receiver.answer();
    requests.push({ field: url.split('/')[1], method, headers, status, body: body && JSON.parse(body) });
    if (status) response.writeHead(status).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const [dir, origin] = [scratchDir(), `http://127.0.0.1:${server.address().port}`];
  const referenceTo = (field) => {
    writeFileSync(join(dir, field), `${origin}/${field}/${URL_SECRET}\n`);
    return [field, { file: join(dir, field) }];
  };
  const receiver = {
    origin,
    requests,
    spec: Object.fromEntries(['webhook', 'ping', 'drillPing'].map(referenceTo)),
    answer: () => 200,
    /** The bodies of what it has accepted for one field. */
    taken: (field) => requests.filter((one) => one.field === field && one.status === 200).map(({ body }) => body),
    hangUp: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}

/** The values by series, as in `refloat_store_readable{cluster="main"}`. */
export async function scrape({ metrics }) {
  const lines = (await (await fetch(metrics)).text()).split('\n').filter((line) => /^\w/.test(line));
  const samples = lines.map((line) => /^(.*) (\S+)$/.exec(line));
  return Object.fromEntries(samples.map(([, series, value]) => [series, value === '+Inf' ? Infinity : Number(value)]));
}

export const gaugeOf = async (worker, name) => (await scrape(worker))[`refloat_${name}{cluster="main"}`];
