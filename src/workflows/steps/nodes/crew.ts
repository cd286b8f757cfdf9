import { CancellationScope } from '@temporalio/workflow';
import { kubeletLog, type NodeWork } from '../../../distributions/kubeadm/build/steps.js';
import type { WantedNode } from '../../../activities/nodes/objects.js';
import type { ApiContact, NodesContact } from '../../../model/contact.js';
import { RefloatError, refuseIfAny, type Finding } from '../../../model/errors.js';
import { citizenOf, mayServe, servingIn, type NodeScene } from '../../../model/kubeadm/scene.js';
import type { Report } from '../../../model/operation.js';
import type { ClusterRecord } from '../../../model/record.js';
import { withNote } from '../../../model/rollout/ledger.js';
import { isMember, serversOf, stateDirOf, type Member, type Server } from '../../../model/survey.js';
import { asRefloatError, hasCode } from '../../engine/failures.js';
import { HeldCluster } from '../../held-cluster.js';
import { Permits } from '../build/permits.js';
import type { Building } from '../build/scene.js';
import { apiContact, awaitApis } from '../kubernetes.js';
import { checkPermits } from '../observe.js';
import { dataDirOf, surveyServers } from './look.js';

type Note = Partial<Omit<NonNullable<ClusterRecord['kubeadm']>, 'name'>>;

const holdersIn = ({ citizens, members }: NodeScene): Server[] => [
  ...citizens.map(({ name, machine }) => ({ host: name, address: '', stateDir: '', permit: machine?.permit })),
  ...members,
];

export async function requireNodesFree(operation: Building, scene: NodeScene): Promise<void> {
  const seen = { members: [], apiOnly: holdersIn(scene), record: scene.record };
  refuseIfAny(await checkPermits(operation, seen, operation.options.takeOver ?? false));
}

/** An operation's hold on a Kubernetes cluster whose nodes it changes. */
export class Crew {
  readonly held: HeldCluster;
  readonly permits: Permits;
  /** The control-plane hosts that serve now. */
  servers: Server[];
  /** Of workers, which stop nobody else. */
  readonly failures: Finding[] = [];
  readonly states = new Map<string, string>();

  constructor(
    readonly operation: Building,
    public scene: NodeScene,
    record: ClusterRecord,
  ) {
    const { target, worker } = operation;
    const seen = { target, members: scene.members, apiOnly: [], without: [], record };
    this.held = new HeldCluster(operation, { ...seen, worker, now: Date.now() });
    this.permits = new Permits(
      this.held,
      holdersIn(scene).flatMap(({ permit }) => permit?.operation ?? []),
    );
    this.servers = servingIn(scene);
  }

  /** Takes the look after the permits for the truth. A cluster that is being created keeps its new record. */
  catchUp(scene: NodeScene): void {
    const { held } = this;
    const record = scene.record?.clusterId === held.record.clusterId && scene.exists ? scene.record : held.record;
    held.situation = { ...held.situation, members: scene.members, record };
    [this.scene, this.servers] = [scene, servingIn(scene)];
  }

  /** The members of its etcd that serve. */
  get members(): Member[] {
    return this.scene.external ? (this.scene.live?.serving ?? []) : this.servers.filter(isMember);
  }

  /** Where no Node is Ready and there is no CNI to make it so, that is not waited for. */
  get expectsReady(): boolean {
    const { cluster, api } = this.scene;
    return cluster.spec.network?.cni !== undefined || (api?.nodes.some(({ isReady }) => isReady) ?? false);
  }

  /** False until the cluster is founded. */
  get hasApi(): boolean {
    return this.servers.length > 0;
  }

  api(besides?: string): NodesContact {
    return this.apiServer(besides);
  }

  /** One on another host, if there is one. */
  apiServer(besides?: string): ApiContact {
    const server = this.servers.find(({ host }) => host !== besides) ?? this.servers[0]!;
    return apiContact(this.operation, server)!;
  }

  work(host: string): NodeWork {
    const citizen = citizenOf(this.scene, host);
    const { machine, server } = citizen;
    const usual = mayServe(citizen, this.scene.cluster) ? dataDirOf(this.scene.cluster) : '';
    const dataDir = server && isMember(server) ? server.settings.dataDir : usual;
    return {
      operation: this.operation.id,
      stateDir: stateDirOf(citizen.host),
      programs: machine?.programs ?? {},
      dataDir,
    };
  }

  /** Takes a host that has joined among the servers. */
  async enrol(host: string): Promise<void> {
    const { operation, scene } = this;
    const seen = await surveyServers(
      operation,
      [operation.seat(host).host],
      !scene.external,
      operation.timeouts.reconnect,
    );
    refuseIfAny(seen.failures);
    this.servers = [...this.servers, ...serversOf(seen)];
  }

  /** The gate before and after every change to the control plane. It starts nothing. */
  async awaitControlPlane(): Promise<void> {
    const { operation, held, members, servers } = this;
    const { distribution, timeouts } = operation;
    const watched = members.map((one) => ({
      ...operation.contact(one),
      pulse: { instruction: distribution.pulse(one) },
    }));
    await operation
      .step('see that every etcd member serves', { timeout: 'start', timeoutMs: timeouts.start + timeouts.step })
      .awaitMembers({ members: watched, wanted: {}, waitMs: timeouts.start });
    await awaitApis(held, servers);
  }

  awaitNode(host: string, wanted: Omit<WantedNode, 'version'>): Promise<void> {
    const { operation, scene } = this;
    const { start: waitMs, step } = operation.timeouts;
    const on = operation.seat(host).host;
    const request = {
      wanted: { ...wanted, version: scene.cluster.spec.version! },
      waitMs,
      on,
      log: kubeletLog(stateDirOf(on)),
    };
    return operation
      .step(`wait for its Node${wanted.mustBeReady ? ' to be Ready' : ''}`, {
        host,
        timeout: 'start',
        timeoutMs: waitMs + step,
      })
      .awaitNode({ ...this.api(host), ...request })
      .catch((error: unknown) => Promise.reject(blame(host, error)));
  }

  drain(host: string, name: string): Promise<void> {
    const { drain: waitMs, step } = this.operation.timeouts;
    return this.operation
      .step('drain', { host, timeout: 'drain', timeoutMs: waitMs + step })
      .drainNode({ ...this.api(host), name, waitMs })
      .catch((error: unknown) => Promise.reject(blame(host, error)));
  }

  /** Writes the record on the servers, on the hosts of an external etcd, and on `also`. With a server, the founding is over. */
  async note(change: Note, also: string[] = []): Promise<void> {
    const { operation, held, scene, members } = this;
    const { record } = held;
    const kubeadm = {
      ...record.kubeadm,
      ...(this.servers.length > 0 && { founder: undefined }),
      ...change,
      name: operation.target.name,
    };
    const ready = members[0] && (await operation.quietly().listMembers(operation.contact(members[0])));
    const note = {
      operation: operation.id,
      kind: operation.kind === 'apply' ? ('apply' as const) : ('delete' as const),
      name: record.name,
      at: new Date().toISOString(),
      etcdClusterId: members[0]?.status?.clusterId,
      ready: ready ?? [],
      leftOut: record.current.leftOut.filter(
        (alias) => !members.some(({ address, settings }) => [address, ...settings.peerUrls].includes(alias)),
      ),
    };
    const changed = { ...(scene.external ? record : withNote(record, note, members)), kubeadm };
    const hosts = [...new Set([...[...this.servers, ...members].map(({ host }) => host), ...also])];
    refuseIfAny(
      await held.attemptRecord(
        changed,
        hosts.map((host) => ({ host, address: '', stateDir: '' })),
      ),
    );
  }

  /** For a worker: whether `work` succeeded. Its failure is kept for the end. */
  async attempt(host: string, work: () => Promise<void>): Promise<boolean> {
    try {
      await this.permits.take([host]);
      await work();
      return true;
    } catch (error) {
      if (hasCode(error, 'CANCELLED') || hasCode(error, 'PERMIT_LOST')) throw error;
      const { findings } = asRefloatError(error);
      this.failures.push(...findings.map((finding) => ({ host, ...finding })));
      this.states.set(host, `failed (${findings[0]?.code})`);
      return false;
    }
  }

  hostStates(): Report['hosts'] {
    return this.scene.citizens.map(({ name }) => ({ host: name, state: this.states.get(name) ?? 'untouched' }));
  }

  /** Runs `work` as the one operation that may change the cluster. Workers' permits are taken as they are needed. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const { operation, scene } = this;
    const free = scene.citizens.filter(
      (one) => one.machine && one.presence !== 'worker' && mayServe(one, scene.cluster),
    );
    const others = scene.exists ? free.filter(({ presence }) => presence === 'server') : free;
    try {
      operation.phase('take permits');
      await this.permits.take([...scene.members.map(({ host }) => host), ...others.map(({ name }) => name)]);
      return await work();
    } catch (error) {
      if (hasCode(error, 'PERMIT_LOST'))
        operation.failure = { outcome: 'stopped', summary: 'It has lost its permit, and changed nothing since.' };
      throw new RefloatError([...asRefloatError(error).findings, ...this.failures]);
    } finally {
      operation.hosts = this.hostStates();
      await CancellationScope.nonCancellable(() => this.permits.revoke());
    }
  }
}

/** The step ran through a server, and is about this host. */
function blame(host: string, error: unknown): RefloatError {
  const isAboutNode = ({ code }: Finding): boolean => code === 'NODE_NOT_READY' || code === 'DRAIN_BLOCKED';
  return new RefloatError(asRefloatError(error).findings.map((one) => (isAboutNode(one) ? { ...one, host } : one)));
}
