import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const CONNECT_TIMEOUT = 1000;

/** A TCP load balancer. Each connection goes to the next of `backends()`, given as `host:port`, that accepts it. */
export function forward(host, port, backends) {
  let turn = 0;
  function pass(incoming, [backend, ...others]) {
    if (!backend) return incoming.destroy();
    const [address, backendPort] = backend.split(':');
    const outgoing = connect({ host: address, port: Number(backendPort), timeout: CONNECT_TIMEOUT, noDelay: true });
    const tryNext = () => pass(incoming, others);
    outgoing.on('error', tryNext).on('timeout', () => outgoing.destroy(new Error('i/o timeout')));
    outgoing.on('connect', () => {
      outgoing.setTimeout(0).off('error', tryNext);
      pipeline(incoming, outgoing, incoming, () => outgoing.destroy());
    });
  }
  const server = createServer({ noDelay: true }, (incoming) => {
    incoming.on('error', () => {});
    const all = backends();
    const first = turn++ % all.length;
    pass(incoming, [...all.slice(first), ...all.slice(0, first)]);
  });
  return server.listen(port, host);
}
