import { request, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import type { ClientEndpoint, Decimal } from '../../model/member.js';
import type { ClientSpec } from '../../model/resources.js';
import type { HostShell } from '../ssh/shell.js';
import { addressOf, clientTls } from './tls.js';

const REQUEST_MS = 5000;
const ACTIVE_PEER = /^etcd_network_active_peers\{[^}]*\bRemote="([0-9a-f]+)"[^}]*\} [1-9]/gm;

async function readMetrics(shell: HostShell, endpoint: ClientEndpoint, spec: ClientSpec | undefined): Promise<string> {
  const { hostname, port, secure } = addressOf(endpoint.url);
  const tls = secure ? await clientTls(shell, endpoint, spec) : undefined;
  const socket = await shell.dial(hostname, port);
  try {
    const createConnection = (): Duplex => (tls ? connect({ socket, ...tls.socketOptions }) : socket);
    const headers = { host: new URL(endpoint.url).host };
    const options = { path: '/metrics', headers, createConnection, signal: AbortSignal.timeout(REQUEST_MS) };
    return await text(
      await new Promise<IncomingMessage>((resolve, reject) => request(options, resolve).on('error', reject).end()),
    );
  } finally {
    socket.destroy();
  }
}

/**
 * The members that this one is connected to, which only its metrics tell. Nothing when it does not say: a member that
 * is in touch with a quorum names at least one.
 */
export async function connectedPeers(
  shell: HostShell,
  endpoint: ClientEndpoint,
  spec: ClientSpec | undefined,
): Promise<Decimal[] | undefined> {
  const metrics = await readMetrics(shell, endpoint, spec).catch(() => '');
  const ids = [...metrics.matchAll(ACTIVE_PEER)].map(([, hex]) => BigInt(`0x${hex}`).toString());
  return ids.length > 0 ? ids : undefined;
}
