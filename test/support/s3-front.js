import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';

/** What a request to S3 does, such as `part`, or `put base.json`. */
function kindOf({ method, url }) {
  const { pathname, searchParams: query } = new URL(url, 'http://front');
  if (query.has('list-type')) return 'list';
  if (query.has('uploads')) return 'begin';
  if (query.has('uploadId')) return { PUT: 'part', POST: 'complete', DELETE: 'abort' }[method];
  return `${method.toLowerCase()} ${decodeURIComponent(pathname.split('/').at(-1))}`;
}

/**
 * A proxy before the lab's S3 server, with TLS if it is given `{cert, key}`. It notes each request's kind in `seen`.
 * `fault(kind)` may give `[status, code]` to answer with, or `hang`, `drop`, `change a byte`,
 * `lose the answer` or `cut the answer`.
 */
export async function startS3Front(s3, tls) {
  const front = { seen: [], fault: () => undefined };

  function relay(request, response) {
    front.seen.push(kindOf(request));
    const fault = front.fault(kindOf(request));
    if (fault === 'hang') return;
    if (fault === 'drop') return request.socket.destroy();
    if (Array.isArray(fault)) {
      const body = `<Error><Code>${fault[1]}</Code><Message>As the test asked.</Message></Error>`;
      return request.resume().on('end', () => response.writeHead(fault[0]).end(body));
    }
    const { method, url: path, headers } = request;
    const onward = http.request({ host: s3.address, port: s3.port, method, path, headers }, (answer) => {
      if (fault === 'lose the answer') return answer.resume().on('end', () => request.socket.destroy());
      response.writeHead(answer.statusCode, answer.headers);
      if (fault !== 'cut the answer') return answer.pipe(response);
      answer.once('data', (chunk) => {
        answer.destroy();
        response.write(chunk, () => request.socket.end());
      });
    });
    if (fault === 'change a byte') request.once('data', (chunk) => (chunk[0] ^= 0xff));
    request.on('error', () => onward.destroy()).pipe(onward.on('error', () => response.destroy()));
  }

  const server = tls
    ? https.createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, relay)
    : http.createServer(relay);
  await once(server.listen(0, s3.address), 'listening');
  return Object.assign(front, {
    endpoint: `http${tls ? 's' : ''}://${s3.address}:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}

/** A `fault` that meets the first `times` requests of a kind. */
export const onFirst =
  (wanted, fault, times = 1) =>
  (kind) =>
    kind === wanted && times-- > 0 ? fault : undefined;
