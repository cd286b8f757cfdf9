import { once } from 'node:events';
import { connect } from 'node:tls';
import type { Listener } from '../../distributions/etcd/leaves.js';
import type { Leaf } from '../../model/certificates/reissue.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { ClientEndpoint } from '../../model/member.js';
import type { ClientSpec, Host } from '../../model/resources.js';
import { readHostFiles } from '../etcd/certificates.js';
import { reasonOf } from '../etcd/failures.js';
import { addressOf, clientTls, type ClientTls } from '../etcd/tls.js';
import { firstCertificateSha256 } from '../local/pem.js';
import type { HostShell } from '../ssh/shell.js';

const HANDSHAKE_MS = 10_000;

export interface PresentedRequest {
  host: Host;
  listeners: Listener[];
  /** As they were before the renewal. */
  old: Pick<Leaf, 'file' | 'fingerprint'>[];
  client?: ClientSpec;
}

async function freshTls(shell: HostShell, endpoint: ClientEndpoint, spec?: ClientSpec): Promise<ClientTls> {
  const tls = await clientTls(shell, endpoint, spec);
  if (tls.forget === undefined) return tls;
  tls.forget();
  return clientTls(shell, endpoint, spec);
}

/** The fingerprint of the certificate at a port, or why there is none. */
async function handshake(
  shell: HostShell,
  endpoint: ClientEndpoint,
  client?: ClientSpec,
): Promise<{ fingerprint?: string; failure?: string }> {
  // The host's own certificates are new, and the worker's may have expired with the old ones.
  const own = await freshTls(shell, endpoint);
  const { socketOptions } = own.noCertificate && client?.cert ? await freshTls(shell, endpoint, client) : own;
  const { hostname, port } = addressOf(endpoint.url);
  const socket = await shell.dial(hostname, port);
  // Nothing is sent, and the caller holds the certificate to the very one in the file.
  const secured = connect({ socket, secureContext: socketOptions.secureContext, rejectUnauthorized: false });
  try {
    await once(secured, 'secureConnect', { signal: AbortSignal.timeout(HANDSHAKE_MS) });
    return { fingerprint: secured.getPeerCertificate().fingerprint256 };
  } catch (error) {
    return { failure: messageOf(error).includes('aborted') ? 'it is silent' : reasonOf(error) };
  } finally {
    secured.on('error', () => undefined).destroy();
    socket.destroy();
  }
}

/** Each file must hold another certificate than it did, and a new connection to its port must be shown that one. */
export async function requireNewCertificates(shell: HostShell, request: PresentedRequest): Promise<void> {
  const { listeners, old, client } = request;
  const fail = (message: string, transient = false): RefloatError => {
    const remedy = 'See that etcd runs with the settings on its disk and may read that file, and read its log.';
    return new RefloatError({ code: 'CERTIFICATE_NOT_PRESENTED', host: shell.host, message, remedy }, { transient });
  };
  const texts = await readHostFiles(
    shell,
    old.map(({ file }) => file),
  );
  for (const { file, fingerprint: before } of old) {
    const now = firstCertificateSha256(texts.get(file) ?? '');
    if (now === undefined || now === before) throw fail(`${file} does not hold its new certificate.`);
    for (const { endpoint } of listeners.filter((listener) => listener.file === file)) {
      const { fingerprint, failure } = await handshake(shell, endpoint, client);
      if (failure !== undefined) throw fail(`etcd completes no TLS handshake at ${endpoint.url}: ${failure}.`, true);
      if (fingerprint !== now) throw fail(`At ${endpoint.url}, etcd does not present the new certificate in ${file}.`);
    }
  }
}
