import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';

const UNAUTHENTICATED = 16;

/** Puts TLS in front of a real Temporal server, and asks for a client certificate or an API key if given one. */
export async function startTlsFront(upstreamAddress, { cert, key, clientCa, apiKey }) {
  const upstream = connect(`http://${upstreamAddress}`).on('error', () => {});
  const mutual = clientCa && { ca: readFileSync(clientCa), requestCert: true };
  const server = createSecureServer({ cert: readFileSync(cert), key: readFileSync(key), ...mutual });
  const sessions = new Set();
  server.on('session', (session) => sessions.add(session));

  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': UNAUTHENTICATED, 'grpc-message': 'bad key' };
      return stream.respond(refusal, { endStream: true });
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.close());
    let trailers = {};
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (response) => {
      if (stream.closed) return;
      if ('grpc-status' in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers(trailers));
      call.pipe(stream);
    });
    stream.on('close', () => call.close()).pipe(call);
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    close() {
      for (const session of [...sessions, upstream]) session.destroy();
      server.close();
    },
  };
}
