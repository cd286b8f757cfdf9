import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { register } from 'prom-client';
import { messageOf, RefloatError, sentenceOf } from '../../model/errors.js';
import type { ListenAddress } from './address.js';

function answer({ url = '' }: IncomingMessage, response: ServerResponse, isReady: boolean): void {
  const [path] = url.split('?');
  if (path === '/healthz' || (path === '/readyz' && isReady)) return void response.end('ok\n');
  if (path === '/readyz') return void response.writeHead(503).end('It is starting.\n');
  if (path !== '/metrics') return void response.writeHead(404).end('The metrics are at /metrics.\n');
  register.metrics().then(
    (text) => response.writeHead(200, { 'content-type': register.contentType }).end(text),
    (error: unknown) => response.writeHead(500).end(`${messageOf(error)}\n`),
  );
}

/** Serves every metric of this process, from memory, and the probes, and gives the URL. */
export async function serveMetrics({ host, port }: ListenAddress, isReady: () => boolean): Promise<string> {
  const server = createServer((request, response) => answer(request, response, isReady())).listen(port, host);
  await once(server, 'listening').catch((error: unknown) => {
    throw new RefloatError({
      code: 'METRICS_ADDRESS_UNAVAILABLE',
      message: `The metrics cannot be served: ${sentenceOf(error)}`,
      remedy: 'Give --metrics a free port, on an address of this machine.',
    });
  });
  const bound = server.address() as AddressInfo;
  return `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}/metrics`;
}
