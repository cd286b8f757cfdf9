import type { Swap } from '../../../distributions/distribution.js';
import { describeSeat, isKnownAs } from '../../../model/checks/identify.js';
import type { MemberChange } from '../../../model/checks/member-change.js';
import type { Arrival } from '../../../model/checks/replace.js';
import type { Surroundings } from '../../../model/joining.js';
import type { ListedMember } from '../../../model/member.js';
import { withEntry, withLeftOut, type Lineup, type RecordEntry } from '../../../model/record.js';
import { hexId, isMember, setAsideOperations, standingOf, type Peer } from '../../../model/survey.js';
import type { Member, Server } from '../../../model/survey.js';
import type { HeldCluster } from '../../held-cluster.js';
import { apiContact } from '../kubernetes.js';

/** A change of members under way. */
export interface Changing extends MemberChange {
  held: HeldCluster;
  around: Surroundings;
}

export type Arriving = Changing & { arrival: Arrival };

export const peersIn = (seats: Peer[]): Peer[] => seats.map(({ name, peerUrls }) => ({ name, peerUrls }));

export function swapOfOne(operation: string, server: Server, seed: Member): Swap {
  return { operation, seed, members: [server].filter(isMember), apiOnly: isMember(server) ? [] : [server] };
}

/** The server counts as left out from here on. There is no halfway state to settle: running it again is the fix. */
export function recordChange(
  { held, cluster, departure }: Changing,
  server: Server | undefined,
  leftOutNow: string[],
  after: Pick<Lineup, 'members' | 'leftOut'>,
): Promise<void> {
  const { operation, record, members } = held;
  const entry: RecordEntry = {
    operation: operation.id,
    kind: operation.kind,
    at: new Date().toISOString(),
    source: `the other members, for ${server?.host ?? departure?.name}`,
    state: 'unverified',
    removed: departure?.name,
    votersBefore: cluster.listed.length + (departure?.seat ? 1 : 0),
    before: server && isMember(server) ? [standingOf(server, record)] : [],
    after: { ...after, etcdClusterId: cluster.etcdClusterId },
  };
  const earlier = { ...record, entries: record.entries.filter((one) => one.operation !== operation.id) };
  return held.writeRecord(withLeftOut(withEntry(earlier, entry, '0', setAsideOperations(members)), leftOutNow));
}

/** The title has the server's name in it, but the step runs on the sponsor. */
export function removeSeat({ held, sponsor }: Changing, title: string, { id }: ListedMember): Promise<void> {
  return held.operation.step(title).removeMember({ ...held.operation.contact(sponsor), id });
}

/** Removes the seats that a server has taken by itself. A stray learner would block every later change of members. */
export async function removeOwnSeats(change: Arriving): Promise<void> {
  const { held, cluster, sponsor, arrival, departure } = change;
  const { operation } = held;
  const { host } = arrival.server;
  const others = [...cluster.listed, departure?.seat].filter((seat) => seat !== arrival.seat).map((seat) => seat?.id);
  const listed = await operation.quietly().listMembers(operation.contact(sponsor));
  for (const seat of listed.filter(({ id }) => !others.includes(id))) {
    const note = `${describeSeat(seat)} is new. If that is ${host}, run \`refloat member remove ${hexId(seat.id)}\`.`;
    if (isKnownAs(seat, arrival.aliases)) await removeSeat(change, `${host}: give up its seat`, seat);
    else if (!operation.next.includes(note)) operation.next.push(note);
  }
}

/** Lets another machine, or a reinstalled one, use a Node's name. Nothing happens where no API server answered. */
export async function freeNodeName({ held, around }: Changing, name: string, node: 'delete' | 'keep'): Promise<void> {
  const { operation } = held;
  const server = held.servers.find(({ host }) => host === around.api?.host);
  const contact = server && apiContact(operation, server);
  const paths = operation.distribution.joining?.nameLocks(name) ?? [];
  if (contact === undefined || (node === 'keep' && paths.length === 0)) return;
  const isGone = await operation
    .step(node === 'delete' ? `delete the Node ${name}` : `forget the node password of ${name}`)
    .freeNodeName({ ...contact, paths, node: node === 'delete' ? name : undefined });
  if (!isGone)
    operation.next.push(`The Node ${name} is deleted, but a finalizer keeps it. Check \`kubectl get nodes\`.`);
}
