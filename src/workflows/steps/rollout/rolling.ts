import { sleep } from '@temporalio/workflow';
import { membersIn, siteOf, type Scene } from '../../../model/build/scene.js';
import type { Fit } from '../../../model/build/setup.js';
import { servingCluster } from '../../../model/checks/serving.js';
import type { ListedMember } from '../../../model/member.js';
import type { Standing } from '../../../model/rollout/moves.js';
import { seatingOf, standingOf } from '../../../model/rollout/standing.js';
import { DEFAULT_MIN_READY_SECONDS } from '../../../model/spec/etcd-rollout.js';
import { aliasesOf, type LiveCluster, type Member } from '../../../model/survey.js';
import { hasCode } from '../../engine/failures.js';
import { clear } from '../build/hosts.js';
import type { Tenure } from '../build/tenure.js';

/** The cluster that serves on the hosts that had its seats or its data. An etcd on any other is somebody else's. */
export function liveIn(scene: Scene, known?: LiveCluster): LiveCluster {
  const isOurs = ({ host, status }: Member): boolean =>
    known ? status?.clusterId === known.etcdClusterId : siteOf(scene, host)?.role === 'member';
  const causes = scene.sites.filter(({ role }) => role === 'member').flatMap(({ failures }) => failures);
  return servingCluster({ members: membersIn(scene).filter(isOurs), record: scene.record }, causes);
}

/** A rollout under way. */
export class Rolling {
  /** A host that has begun to join, and has not yet proved itself. */
  newcomer?: string;
  private clearings = new Map<string, number>();

  constructor(
    readonly tenure: Tenure,
    /** As at the last look that found a quorum. */
    public live: LiveCluster,
    /** Of every host that may be given a member, or is updated. */
    readonly fits: Fit[],
    private readonly usable: string[],
    /** Hosts that have no seat, and are still to be cleared. */
    public strays: string[],
  ) {}

  get standing(): Standing {
    return standingOf(this.tenure.scene, this.live, this.usable, this.strays);
  }

  /** The leader if it can be, since it is in touch with every member. */
  sponsor(besides: string): Member {
    const others = this.live.serving.filter(({ host }) => host !== besides);
    return others.find(({ status }) => status?.isLeader) ?? others[0] ?? this.live.serving[0];
  }

  seatOn(host: string): ListedMember | undefined {
    return seatingOf(this.tenure.scene, this.live).find(({ site }) => site?.host.metadata.name === host)?.seat;
  }

  fitOn(host: string): Fit {
    return this.fits.find((fit) => fit.host === host)!;
  }

  async observe(title?: string): Promise<void> {
    await this.tenure.look({ title });
    this.live = liveIn(this.tenure.scene, this.live);
  }

  /** For an undo, which an election or a dropped connection must not keep from running. */
  async observeUntilQuorum(): Promise<void> {
    const deadline = Date.now() + this.tenure.operation.timeouts.reconnect;
    for (let pauseMs = 500; ; pauseMs = Math.min(2 * pauseMs, 10_000)) {
      try {
        return await this.observe();
      } catch (error) {
        if (!hasCode(error, 'NO_QUORUM') || Date.now() >= deadline) throw error;
      }
      await sleep(pauseMs);
    }
  }

  /** Records who may serve clients, and who holds data without a seat, on the members and on `also`. */
  record(change: {
    leaves?: ListedMember;
    ready?: ListedMember;
    leftOut?: string;
    takenIn?: string;
    also?: string;
  }): Promise<void> {
    const { tenure, live } = this;
    const aliases = (host: string | undefined): string[] => {
      const site = siteOf(tenure.scene, host ?? '');
      const seat = host === undefined ? undefined : this.seatOn(host);
      return site
        ? [site.host.spec.address, ...(site.member ? aliasesOf(site.member) : []), ...(seat?.peerUrls ?? [])]
        : [];
    };
    const ready = live.listed.filter((seat) => seat !== change.leaves && (!seat.isLearner || seat === change.ready));
    const known = new Set([...tenure.held.record.current.leftOut, ...aliases(change.leftOut)]);
    const leftOut = [...known].filter((alias) => !aliases(change.takenIn).includes(alias));
    const serving = live.serving.map(({ host }) => host).filter((host) => host !== change.leftOut);
    const hosts = [...new Set([...serving, change.also ?? []].flat())].filter((host) => tenure.hosts.includes(host));
    return tenure.note({ etcdClusterId: live.etcdClusterId, ready, leftOut }, hosts);
  }

  /** Takes a member's seat away. Its vote may be needed for that, so it is stopped only afterwards. */
  async remove(host: string, seat: ListedMember): Promise<void> {
    const { operation, scene, hosts } = this.tenure;
    const sponsor = operation.contact(this.sponsor(host));
    await operation.step(`${host}: leave the cluster`).removeMember({ ...sponsor, id: seat.id });
    const site = siteOf(scene, host);
    if (hosts.includes(host) && site?.failures.length === 0) this.strays.push(host);
    else operation.next.push(`${host} still has the cluster's data. Once it is back, \`refloat apply\` clears it.`);
    await this.record({ leaves: seat, leftOut: host });
    this.live = { ...this.live, listed: this.live.listed.filter((one) => one !== seat) };
  }

  async retire(host: string): Promise<void> {
    const { tenure } = this;
    const site = siteOf(tenure.scene, host)!;
    if (site.member) {
      // A host that was cleared, and then failed to join, has two sets of data.
      const count = (this.clearings.get(host) ?? 0) + 1;
      this.clearings.set(host, count);
      await clear(tenure, site.member, count === 1 ? tenure.operation.id : `${tenure.operation.id}-${count}`);
    }
    this.strays = this.strays.filter((one) => one !== host);
    this.live = {
      ...this.live,
      serving: this.live.serving.filter((one) => one.host !== host) as LiveCluster['serving'],
    };
    await this.record({ takenIn: host, also: host });
  }

  async holdSteady(member: Member): Promise<void> {
    const { operation, scene } = this.tenure;
    const { timeouts } = operation;
    const seconds = scene.cluster.spec.minReadySeconds ?? DEFAULT_MIN_READY_SECONDS;
    const wanted = { etcdClusterId: this.live.etcdClusterId };
    const request = { member: this.tenure.watched(member), wanted, forMs: seconds * 1000, waitMs: timeouts.start };
    const limits = { timeout: 'start', timeoutMs: 3 * (request.forMs + timeouts.start) + timeouts.step } as const;
    await operation.step(`${member.host}: stay healthy for ${seconds} s`, limits).holdSteady(request);
  }
}
