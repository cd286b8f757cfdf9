import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { RefloatError, sentenceOf } from '../../model/errors.js';

/** A socket's path has room for about 100 bytes. */
const MAX_TMPDIR_BYTES = 60;
const SOCKET_BUFFER_BYTES = 256 * 1024;

/**
 * gRPC insists on opening its own socket, so this offers one connection from a host as a Unix socket that only this
 * user can reach. It serves one client, and leaves the file system as soon as that has connected.
 */
export class Tunnel {
  /** What broke the connection, when SSH knows. */
  failure: RefloatError | undefined;
  private readonly server = createServer({ highWaterMark: SOCKET_BUFFER_BYTES }, (client) => this.serve(client));
  private client: Socket | undefined;

  private constructor(
    private readonly remote: Duplex,
    private readonly folder: string,
  ) {}

  /** Takes charge of `remote`. */
  static async open(remote: Duplex): Promise<Tunnel> {
    const parent = Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? '/tmp' : tmpdir();
    let tunnel: Tunnel | undefined;
    remote.on('error', (error) => {
      if (tunnel && error instanceof RefloatError) tunnel.failure = error;
    });
    try {
      tunnel = new Tunnel(remote, await mkdtemp(join(parent, 'refloat-etcd-')));
      await once(tunnel.server.listen(tunnel.path), 'listening');
      return tunnel;
    } catch (error) {
      remote.destroy();
      await tunnel?.close();
      throw new RefloatError({
        code: 'TUNNEL_FAILED',
        message: `A socket for talking to etcd cannot be made in ${parent}: ${sentenceOf(error)}`,
        remedy: 'Point TMPDIR at a folder that you can write to.',
      });
    }
  }

  get path(): string {
    return join(this.folder, 'socket');
  }

  get isBroken(): boolean {
    return this.remote.destroyed || this.remote.readableEnded || this.client?.destroyed === true;
  }

  async close(): Promise<void> {
    this.remote.destroy();
    this.client?.destroy();
    await this.withdraw();
  }

  private serve(client: Socket): void {
    client.on('error', () => undefined);
    if (this.client || this.remote.destroyed) return void client.destroy();
    this.client = client.once('close', () => this.remote.destroy());
    // Ended, not destroyed, so that etcd's last words arrive: they may be a TLS alert.
    this.remote.once('close', () => client.end().resume());
    client.pipe(this.remote).pipe(client);
    void this.withdraw();
  }

  private async withdraw(): Promise<void> {
    this.server.close();
    await rm(this.folder, { recursive: true, force: true }).catch(() => undefined);
  }
}
