import type { Duplex } from 'node:stream';
import {
  Channel,
  ChannelCredentials,
  InterceptingCall,
  type CallOptions,
  type ClientOptions,
  type Interceptor,
} from '@grpc/grpc-js';
import { noop } from 'cockatiel';
import { Etcd3 } from 'etcd3';
import { messageOf, type RefloatError } from '../../model/errors.js';
import type { ClientEndpoint } from '../../model/member.js';
import type { ClientSpec } from '../../model/resources.js';
import { resolvePassword } from '../local/references.js';
import type { HostShell } from '../ssh/shell.js';
import { authFailed, etcdBusy, etcdDown, explainFailure, hasCode, says, type Place } from './failures.js';
import { connectedPeers } from './peers.js';
import { addressOf, clientTls } from './tls.js';
import { Tunnel } from './tunnel.js';
import { rememberVoter, votersAmong } from './voters.js';

/** Longer than etcd's own limit on a request, whose error says more. */
export const REQUEST_MS = 15_000;
/** For calls that read the whole database. */
export const SCAN_MS = 300_000;

const CHANNEL_OPTIONS = {
  'grpc.enable_http_proxy': 0,
  // Repeating a call is Temporal's job.
  'grpc.enable_retries': 0,
  'grpc.enable_channelz': 0,
  // A page of keys may be larger than the default of 4 MiB.
  'grpc.max_receive_message_length': -1,
  // The shared pool never forgets an address, and each link has a new one.
  'grpc.use_local_subchannel_pool': 1,
  // The default of 64 KiB would make a snapshot wait for a round trip after every second message.
  'grpc-node.flow_control_window': 8 << 20,
};

interface Link {
  tunnel: Tunnel;
  etcd: Etcd3;
  tls?: Awaited<ReturnType<typeof clientTls>>;
}

export interface Call {
  /** Completes "etcd refused to …". */
  action: string;
  /** Left out only for a stream, which watches for stalls instead. */
  deadlineMs?: number;
  /** Tries without logging in first, since that takes a quorum. */
  anonymous?: boolean;
}

type Request<T> = (etcd: Etcd3, options: CallOptions) => Promise<T>;

/** etcd3 answers an expired token by repeating the call with the same one, for ever. This keeps it from noticing. */
const hideExpiredToken: Interceptor = (options, next) =>
  new InterceptingCall(next(options), {
    start: (metadata, _listener, start) =>
      start(metadata, {
        onReceiveStatus: (status, deliver) =>
          deliver({ ...status, details: status.details.replace('invalid auth token', 'expired token') }),
      }),
  });

/**
 * Makes calls to one member. A broken link is replaced whole on the next call, so gRPC never reconnects and never
 * backs off. Whatever a call throws is a RefloatError.
 */
export class MemberConnection {
  readonly place: Place;
  private link: Link | undefined;
  private linking: Promise<Link> | undefined;
  private closed = false;
  private token: string | undefined;
  private loggedIn = false;
  private hasBorrowedToken = false;

  constructor(
    private readonly shell: HostShell,
    private readonly endpoint: ClientEndpoint,
    private readonly spec: ClientSpec | undefined,
  ) {
    this.place = { host: shell.host, url: endpoint.url };
  }

  async call<T>(call: Call, request: Request<T>): Promise<T> {
    const hasUser = this.spec?.username !== undefined;
    const logsInNow = hasUser && !this.loggedIn && !call.anonymous;
    if (logsInNow) await this.logIn(call);
    try {
      return await this.send(call, request);
    } catch (error) {
      // The token has expired, or this version of etcd wants one for every call.
      if (!hasUser || logsInNow || !hasCode(error, 'ETCD_AUTH_FAILED')) throw error;
      await this.logIn(call);
      return this.send(call, request);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.unlink();
  }

  private async logIn({ deadlineMs = REQUEST_MS }: Call): Promise<void> {
    this.token = undefined;
    this.token = await this.authenticate(deadlineMs).catch((error: unknown) => {
      if (!says(error, 'not supported for learner')) throw error;
      return this.borrowToken(deadlineMs);
    });
    this.loggedIn = true;
  }

  /** etcd3's own login ignores the channel's options, leaks a connection, and leaves the token off a snapshot. */
  private async authenticate(deadlineMs: number): Promise<string | undefined> {
    const { shell, endpoint, spec = {} } = this;
    const { username: name, password: reference } = spec;
    if (!reference) throw authFailed(this.place, 'spec.client has a username and no password');
    const password = await resolvePassword(reference, 'spec.client.password', this.place.host);

    return this.send({ action: 'log Refloat in', deadlineMs }, async (etcd, options) => {
      try {
        const { token, header } = await etcd.auth.authenticate({ name, password }, options);
        rememberVoter(header.member_id, spec, { shell, endpoint });
        this.hasBorrowedToken = false;
        return token;
      } catch (error) {
        if (messageOf(error).includes('authentication is not enabled')) return undefined;
        throw error;
      }
    });
  }

  /** A learner logs nobody in, yet from 3.4.42, 3.5.28 and 3.6 its status needs a token. It honours a voter's. */
  private async borrowToken(deadlineMs: number): Promise<string | undefined> {
    const peers = await connectedPeers(this.shell, this.endpoint, this.spec);
    for (const { shell, endpoint } of votersAmong(peers ?? [], this.spec ?? {})) {
      const voter = new MemberConnection(shell, endpoint, this.spec);
      try {
        const token = await voter.authenticate(deadlineMs);
        this.hasBorrowedToken = true;
        return token;
      } catch (error) {
        if (hasCode(error, 'ETCD_AUTH_FAILED')) throw error;
      } finally {
        await voter.close();
      }
    }
    throw etcdBusy(this.place, 'log Refloat in', 'it is a learner, and no voter that it is in touch with has done so');
  }

  private async send<T>(call: Call, request: Request<T>): Promise<T> {
    // Before the deadline is set: SSH has its own, and its own errors.
    const link = await (this.linking ??= this.ensureLink().finally(() => (this.linking = undefined)));
    try {
      return await request(link.etcd, call.deadlineMs === undefined ? {} : { deadline: Date.now() + call.deadlineMs });
    } catch (error) {
      const failure = this.explain(error, link, call);
      if (!hasCode(failure, 'ETCD_TLS_FAILED') && !hasCode(failure, 'ETCD_DOWN')) throw failure;
      if (this.link === link) await this.unlink();
      if (hasCode(failure, 'ETCD_DOWN') || !link.tls?.forget) throw link.tunnel.failure ?? failure;
      // The certificates may have been renewed since they were read. The request never reached etcd.
      link.tls.forget();
      return this.send(call, request);
    }
  }

  private explain(error: unknown, { tls }: Link, { action }: Call): RefloatError {
    // A learner knows a token only once it has caught up with the login.
    if (this.hasBorrowedToken && messageOf(error).includes('expired token'))
      return etcdBusy(this.place, action, 'it is a learner that has not caught up');
    const user = this.spec?.username ?? tls?.commonName;
    return explainFailure(error, this.place, { action, user, noCertificate: tls?.noCertificate });
  }

  private async ensureLink(): Promise<Link> {
    if (this.link && !this.link.tunnel.isBroken) return this.link;
    await this.unlink();

    const { hostname, port, secure } = addressOf(this.endpoint.url);
    const dial = (): Promise<Duplex> =>
      this.shell.dial(hostname, port).catch((error: unknown) => {
        throw hasCode(error, 'PORT_CLOSED') ? etcdDown(this.place, 'nothing listens there') : error;
      });
    const loading = secure ? clientTls(this.shell, this.endpoint, this.spec) : undefined;
    const tls = await loading?.catch(async (error: unknown) => {
      // RKE2 and k3s write their certificates as they start, so a member that is down may have none.
      if (this.endpoint.tls?.madeAtStart) (await dial()).destroy();
      throw error;
    });
    const remote = await dial();
    const tunnel = await Tunnel.open(remote);
    if (this.closed) {
      await tunnel.close();
      throw etcdDown(this.place, 'the call was given up');
    }
    return (this.link = { tunnel, tls, etcd: this.clientFor(tunnel, tls?.credentials) });
  }

  private clientFor(tunnel: Tunnel, credentials = ChannelCredentials.createInsecure()): Etcd3 {
    // etcd3 asks for a channel for each service, and the tunnel takes one connection.
    let channel: Channel | undefined;
    const grpcOptions: ClientOptions = {
      channelFactoryOverride: (address) => (channel ??= new Channel(address, credentials, CHANNEL_OPTIONS)),
      interceptors: [hideExpiredToken],
      callInvocationTransformer: (call) => {
        if (this.token !== undefined) call.metadata.set('token', this.token);
        return call;
      },
    };
    // Left on, etcd3's fault handling repeats membership changes and then shuts calls out for five seconds.
    return new Etcd3({ hosts: `unix:${tunnel.path}`, grpcOptions, faultHandling: { global: noop, host: () => noop } });
  }

  private async unlink(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    link?.etcd.close();
    await link?.tunnel.close();
  }
}
