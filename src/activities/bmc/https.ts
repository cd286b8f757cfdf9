import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { checkServerIdentity, type PeerCertificate, type TLSSocket } from 'node:tls';
import { messageOf, RefloatError } from '../../model/errors.js';
import { parseCertificates } from '../local/pem.js';
import { type Bmc, failed, unreachable } from './controller.js';

const LARGEST_ANSWER = 4 << 20;

export interface Call {
  method: 'GET' | 'POST' | 'DELETE';
  url: URL;
  headers?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

function untrusted({ host, url }: Bmc, cause: string): RefloatError {
  return new RefloatError({
    code: 'BMC_CERTIFICATE_UNTRUSTED',
    host,
    message: `The certificate of the BMC at ${url} is not trusted: ${cause}.`,
    remedy:
      'Put its CA, or the certificate itself if self-signed, in bmc.ca. With bmc.insecure: true it goes unchecked.',
  });
}

/** A factory certificate seldom names the BMC's address. One that `ca` holds itself needs no name to be known by. */
function identityCheck(ca = ''): typeof checkServerIdentity {
  const pinned = parseCertificates(ca).map(({ fingerprint256 }) => fingerprint256);
  return (name: string, certificate: PeerCertificate) =>
    pinned.includes(certificate.fingerprint256) ? undefined : checkServerIdentity(name, certificate);
}

async function textOf(bmc: Bmc, response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    text += chunk as string;
    if (text.length > LARGEST_ANSWER) throw failed(bmc, 'sent an answer too large to be Redfish', 'Check bmc.url.');
  }
  return text;
}

/** One request on a connection of its own, since BMCs allow few and drop idle ones without a word. */
export async function exchange(bmc: Bmc, { method, url, headers, body, signal }: Call): Promise<Answer> {
  const deadline = AbortSignal.timeout(bmc.timeoutMs);
  const outgoing = request(url, {
    method,
    agent: false,
    headers: {
      Accept: 'application/json',
      'OData-Version': '4.0',
      ...(body && { 'Content-Type': 'application/json' }),
      ...headers,
    },
    ca: bmc.ca,
    rejectUnauthorized: bmc.insecure !== true,
    checkServerIdentity: identityCheck(bmc.ca),
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  });
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing
        .on('response', resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    return { status: response.statusCode ?? 0, headers: response.headers, text: await textOf(bmc, response) };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof RefloatError) throw error;
    if (deadline.aborted) throw unreachable(bmc, `nothing came within ${bmc.timeoutMs / 1000} s`);
    const cause = messageOf(error).trim() || String((error as NodeJS.ErrnoException).code);
    const isDistrust = bmc.insecure !== true && Boolean((outgoing.socket as TLSSocket | null)?.authorizationError);
    throw isDistrust ? untrusted(bmc, cause) : unreachable(bmc, cause);
  }
}
