// An empty etcd and a kube-apiserver on this machine, which turn a stored value into JSON. They are never given a whole
// cluster, whose webhooks and aggregated APIs the server would call.
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { open, readFile, writeFile, type FileHandle } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { Agent, get } from 'node:https';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { noop } from 'cockatiel';
import { Etcd3 } from 'etcd3';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Answer } from '../kubernetes/api.js';
import { guardedFolder, makeFolder, startGuarded, type Guarded } from './guarded.js';
import type { Programs } from './programs.js';

const START_MS = 90_000;
const REQUEST_MS = 30_000;
const POLL_MS = 50;
const LOG_LINES = 8;
/** Sockets in the private folder. etcd takes their names only in the form of addresses. */
const [CLIENT_SOCKET, PEER_SOCKET] = ['127.0.0.1:1', '127.0.0.1:2'];

const flagsOf = (flags: Record<string, string | number | boolean>): string[] =>
  Object.entries(flags).map(([name, value]) => `--${name}=${value}`);

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export class ScratchApi {
  private readonly token = randomBytes(24).toString('hex');
  /** In the order that they are ended. */
  private readonly guarded: Guarded[] = [];
  private folder = '';
  private port = 0;
  private agent?: Agent;
  private etcd?: Etcd3;
  private handle?: FileHandle;

  static async start(programs: Programs, signal?: AbortSignal): Promise<ScratchApi> {
    const api = new ScratchApi();
    try {
      await api.launch(programs);
      await api.awaitServing(signal);
      return api;
    } catch (error) {
      await api.close();
      throw error;
    }
  }

  /** What the API server says of `path` while etcd has `value` under `key`. */
  async read(key: string, value: Buffer, path: string): Promise<Answer> {
    const [pair, options] = [{ key: Buffer.from(key), value }, { deadline: Date.now() + REQUEST_MS }];
    try {
      await this.etcd!.kv.put(pair, options);
      const answer = await this.request(path);
      await this.etcd!.kv.deleteRange({ key: pair.key }, options);
      return answer;
    } catch (error) {
      throw await this.failure(messageOf(error));
    }
  }

  async get(path: string): Promise<Answer> {
    return this.request(path).catch(async (error: unknown) => {
      throw await this.failure(messageOf(error));
    });
  }

  async close(): Promise<void> {
    this.agent?.destroy();
    this.etcd?.close();
    await this.handle?.close();
    for (const one of this.guarded) await one.end();
  }

  private async launch({ etcd, apiServer }: Programs): Promise<void> {
    const folder = await guardedFolder();
    this.guarded.push(folder);
    this.folder = await makeFolder(folder.path);
    this.port = await freePort();
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await this.write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    await this.write('tokens.csv', `${this.token},refloat,refloat,system:masters\n`);

    this.run('etcd', etcd, {
      'data-dir': 'data',
      'listen-client-urls': `unix://${CLIENT_SOCKET}`,
      'advertise-client-urls': `unix://${CLIENT_SOCKET}`,
      'listen-peer-urls': `unix://${PEER_SOCKET}`,
      'initial-advertise-peer-urls': `unix://${PEER_SOCKET}`,
      'initial-cluster': `default=unix://${PEER_SOCKET}`,
      'heartbeat-interval': 10,
      'election-timeout': 100,
      'max-request-bytes': 32 * 1024 ** 2,
      'unsafe-no-fsync': true,
    });
    this.run('kube-apiserver', apiServer, {
      'etcd-servers': `unix://${CLIENT_SOCKET}`,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.port,
      'cert-dir': 'tls',
      'token-auth-file': 'tokens.csv',
      'anonymous-auth': false,
      'authorization-mode': 'AlwaysAllow',
      'disable-admission-plugins': 'MutatingAdmissionWebhook,ValidatingAdmissionWebhook',
      'enable-priority-and-fairness': false,
      'endpoint-reconciler-type': 'none',
      'watch-cache': false,
      'service-account-issuer': 'https://refloat.invalid',
      'service-account-key-file': 'accounts.key',
      'service-account-signing-key-file': 'accounts.key',
      'service-cluster-ip-range': '10.0.0.0/24',
    });
  }

  private async awaitServing(signal?: AbortSignal): Promise<void> {
    const deadline = Date.now() + START_MS;
    while (!(await this.isServing().catch(() => false))) {
      if (this.guarded.some((one) => one.hasEnded())) throw await this.failure('it ended as it started');
      if (Date.now() > deadline) throw await this.failure(`it did not serve within ${START_MS / 1000} s`);
      await sleep(POLL_MS, undefined, { signal });
    }
    // A socket's path may have only about 100 bytes, and the home's may have more.
    this.handle = await open(this.folder);
    const folder = process.platform === 'linux' ? `/proc/self/fd/${this.handle.fd}` : this.folder;
    this.etcd = new Etcd3({
      hosts: `unix:${join(folder, CLIENT_SOCKET)}`,
      grpcOptions: { 'grpc.enable_http_proxy': 0 },
      faultHandling: { global: noop, host: () => noop },
    });
  }

  private async isServing(): Promise<boolean> {
    this.agent?.destroy();
    // The server makes its own certificate, in a folder that nobody else can write to.
    this.agent = new Agent({ keepAlive: true, ca: await readFile(join(this.folder, 'tls/apiserver.crt')) });
    return (await this.request('/readyz')).status === 200;
  }

  private async request(path: string): Promise<Answer> {
    const { agent, port, token } = this;
    const headers = { authorization: `Bearer ${token}` };
    const request = get({ host: '127.0.0.1', port, path, agent, headers, signal: AbortSignal.timeout(REQUEST_MS) });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    request.on('error', () => undefined);
    return { status: response.statusCode ?? 0, answer: await text(response) };
  }

  private run(name: string, program: string, flags: Parameters<typeof flagsOf>[0]): void {
    this.guarded.unshift(startGuarded([program, ...flagsOf(flags)], this.folder, join(this.folder, `${name}.log`)));
  }

  private write(name: string, content: string | Buffer): Promise<void> {
    return writeFile(join(this.folder, name), content, { mode: 0o600 });
  }

  private async failure(reason: string): Promise<RefloatError> {
    const name = this.guarded[1]?.hasEnded() ? 'etcd' : 'kube-apiserver';
    const log = await readFile(join(this.folder, `${name}.log`), 'utf8').catch(() => '');
    return new RefloatError({
      code: 'DECODER_FAILED',
      message: `The scratch ${name} that decodes objects failed: ${reason}.`,
      remedy: 'Check that the program runs on this machine, and that REFLOAT_HOME has room.',
      log: log.split('\n').filter(Boolean).slice(-LOG_LINES),
    });
  }
}
