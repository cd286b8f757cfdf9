import { connect as connectTcp } from 'node:net';
import type { Duplex } from 'node:stream';
import ssh2, { type Algorithms, type Client, type ServerHostKeyAlgorithm } from 'ssh2';
import { readOptions } from '../config-file.js';
import { NOT_YET, TOO_MANY_ATTEMPTS } from '../credentials.js';
import { SshError, TurnedAway, unreachable } from '../failures.js';
import { HostKeys } from '../host-keys.js';
import type { ConnectOptions, Transport } from '../link.js';
import { describeHop, type Hop } from '../route.js';
import { BuiltinLink } from './connection.js';
import { Login } from './login.js';

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
];

// Processors have instructions for AES-GCM, while ssh2 does half of ChaCha20-Poly1305 in WebAssembly.
const CIPHERS: Algorithms['cipher'] = [
  'aes128-gcm@openssh.com',
  'aes256-gcm@openssh.com',
  'aes128-ctr',
  'aes192-ctr',
  'aes256-ctr',
  'chacha20-poly1305@openssh.com',
];

/** SSH on ssh2, which needs no program on the worker. */
export const builtinTransport: Transport<BuiltinLink> = { readOptions, connect };

async function connect(hop: Hop, via: BuiltinLink | undefined, options: ConnectOptions): Promise<BuiltinLink> {
  if (hop.proxyCommand !== undefined) {
    throw needsSystemTransport(
      `The SSH configuration reaches ${hop.alias} by a ProxyCommand, which only OpenSSH runs.`,
    );
  }
  if (hop.revokedHostKeys !== undefined) {
    throw needsSystemTransport(
      `The SSH configuration checks ${hop.alias} against RevokedHostKeys ${hop.revokedHostKeys}, which only OpenSSH reads.`,
    );
  }
  const [hostKeys, login] = await Promise.all([HostKeys.load(hop), Login.prepare(hop)]);
  const socket = via
    ? await via.reach(hop)
    : batchWrites(connectTcp({ host: hop.hostname, port: hop.port, noDelay: true }));
  try {
    const client = await handshake(hop, socket, hostKeys, login, options);
    return new BuiltinLink(hop, client, socket, options.stallMs);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** ssh2 writes each packet in three pieces. With no delay each would be a system call and a TCP segment of its own. */
function batchWrites(socket: Duplex): Duplex {
  const write = socket.write.bind(socket);
  socket.write = (...args: unknown[]): boolean => {
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(...(args as Parameters<typeof write>));
  };
  return socket;
}

function handshake(hop: Hop, sock: Duplex, keys: HostKeys, login: Login, options: ConnectOptions): Promise<Client> {
  const client = new ssh2.Client();
  const giveUp = (): void => void sock.destroy();
  let keysExchanged = false;
  let banner = '';

  const explain = (error: Error & { level?: string; code?: unknown }): Error => {
    if (error instanceof SshError) return error;
    if (login.exhausted || TOO_MANY_ATTEMPTS.test(error.message) || NOT_YET.test(banner)) {
      return login.failure(`${banner}\n${error.message}`);
    }
    if (error.level === 'handshake' && /no matching/.test(error.message)) {
      return needsSystemTransport(`No algorithm is shared with ${describeHop(hop)}: ${error.message}.`);
    }
    if (error.level === 'client-timeout')
      return unreachable(describeHop(hop), `no answer in ${hop.timeoutMs / 1000} s`);
    const hungUp = /before handshake|ECONNRESET|EPIPE/.test(error.message);
    return hungUp && !keysExchanged ? new TurnedAway() : unreachable(describeHop(hop), reasonOf(error));
  };

  return new Promise<Client>((resolve, reject: (error: Error) => void) => {
    options.signal.throwIfAborted();
    options.signal.addEventListener('abort', giveUp);
    client
      .on('banner', (text) => (banner += text))
      .on('handshake', () => (keysExchanged = true))
      .on('ready', () => resolve(client))
      // After an agent's refusal to sign, ssh2 goes on to the next attempt.
      .on('error', (error) => error.level !== 'agent' && reject(explain(error)))
      .on('close', () => reject(explain(new Error('it closed the connection'))))
      .on('change password', () => reject(login.failure('')))
      .connect({
        sock,
        username: hop.user,
        readyTimeout: hop.timeoutMs,
        // BuiltinLink judges the silence, because an answer to a keep-alive can wait long behind an upload.
        keepaliveInterval: options.stallMs / 5,
        keepaliveCountMax: Infinity,
        algorithms: { cipher: CIPHERS, serverHostKey: preferring(keys.types) },
        authHandler: (accepted) => login.next(accepted),
        // This must stay synchronous: ssh2 takes any promise for a yes.
        hostVerifier: (key: Buffer): boolean => {
          try {
            keys.verify(key);
            return true;
          } catch (error) {
            reject(error as Error);
            return false;
          }
        },
      });
  }).finally(() => options.signal.removeEventListener('abort', giveUp));
}

function preferring(knownTypes: string[]): ServerHostKeyAlgorithm[] {
  const rank = (algorithm: string): number => (knownTypes.includes(algorithm.replace(/^rsa-.*/, 'ssh-rsa')) ? 0 : 1);
  return HOST_KEY_ALGORITHMS.toSorted((a, b) => rank(a) - rank(b));
}

function reasonOf({ code, message }: Error & { code?: unknown }): string {
  if (code === 'ECONNREFUSED') return 'the connection was refused';
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return 'the name does not resolve';
  if (code === 'EHOSTUNREACH' || code === 'ENETUNREACH') return 'there is no route to it';
  return message || String(code);
}

function needsSystemTransport(message: string): SshError {
  return new SshError({ code: 'SSH_NEEDS_OPENSSH', message, remedy: 'Set `ssh.transport: system` on this Host.' });
}
