import type { Answer, Dial, Examined } from './facts.js';
import { mismatch, type HardwareFinding } from './findings.js';
import { endpointOf, hasAddress, peerAddressOf } from './networks.js';
import { PORTS, type Rules } from './rules.js';

/** With at most nine members, every pair is then tried in at least one direction. */
const NEXT_MEMBERS = 4;
const ENDPOINT_WITNESSES = 2;

export interface PeerDial extends Dial {
  to: string;
}

const withRole = (all: Examined[], role: Examined['role']): Examined[] => all.filter((one) => one.role === role);

function following<Item>(ring: Item[], index: number, count: number): Item[] {
  return [...ring.slice(index + 1), ...ring.slice(0, index)].slice(0, count);
}

/** The calls that the cluster will make, on its own ports: a few for each host, and never all pairs. */
export function peerDials(all: Examined[], rules: Rules): PeerDial[] {
  const dial = (from: Examined | undefined, to: Examined | undefined, port: number): PeerDial[] =>
    from && to && from !== to ? [{ from: from.facts.host, to: to.facts.host, address: peerAddressOf(to), port }] : [];
  const members = all.filter(({ role }) => rules.runsEtcd(role));
  const servers = withRole(all, 'controlPlane');
  const listed = withRole(all, undefined);
  const serverFor = (index: number): Examined | undefined => servers[index % servers.length];
  return [
    ...members.flatMap((from, index) =>
      following(members, index, NEXT_MEMBERS).flatMap((to) => dial(from, to, rules.etcdPortsOf(to).peer)),
    ),
    ...withRole(all, 'etcd').flatMap((to) => servers.flatMap((from) => dial(from, to, rules.etcdPortsOf(to).client))),
    ...servers.flatMap((from, index) => dial(from, serverFor(index + 1), PORTS.api)),
    ...withRole(all, 'worker').flatMap((worker, index) => [
      ...dial(worker, serverFor(index), PORTS.api),
      ...dial(serverFor(index), worker, PORTS.kubelet),
    ]),
    ...listed.flatMap((from, index) => dial(from, following(listed, index, 1)[0], PORTS.kubelet)),
  ];
}

const UNTESTED = {
  code: 'NOT_CHECKED',
  severity: 'warning',
  remedy: "Check that the host's sshd allows TCP forwarding.",
} as const;

/** A finding is put down to the host that joins, when only one of the two does. */
export function checkPeers(all: Examined[], dials: PeerDial[], answers: Answer[]): HardwareFinding[] {
  const staying = new Set(all.filter(({ stays }) => stays).map(({ facts }) => facts.host));
  const untested = new Set<string>();
  return dials.flatMap(({ from, to, address, port }, index) => {
    const { state, reason = 'no answer' } = answers[index]!;
    const about = {
      check: 'peers',
      subject: 'Reach',
      expected: `${from} to reach ${to} at ${address}, port ${port}`,
      found: reason,
    } as const;
    if (state === 'untested' && !untested.has(from)) {
      untested.add(from);
      return mismatch({ ...about, ...UNTESTED, host: from });
    }
    if (state !== 'silent') return [];
    return mismatch({
      ...about,
      code: 'PEER_UNREACHABLE',
      severity: 'error',
      host: staying.has(from) && !staying.has(to) ? to : from,
      remedy: 'Check the routes and firewalls between the two.',
    });
  });
}

/** None when the address is a control-plane host's own, whose ports are checked anyway. */
export function endpointDials(all: Examined[], rules: Rules): Dial[] {
  const endpoint = endpointOf(rules);
  const servers = withRole(all, 'controlPlane');
  if (endpoint === undefined) return [];
  const isOwn = (one: Examined): boolean =>
    one.host.spec.address === endpoint.address || hasAddress(one, endpoint.address);
  if (endpoint.port === PORTS.api && servers.some(isOwn)) return [];
  const owner = servers.find(isOwn);
  if (owner && !owner.facts.busyPorts.includes(endpoint.port)) return [];
  return servers.slice(0, ENDPOINT_WITNESSES).map(({ facts }) => ({ from: facts.host, ...endpoint, identify: true }));
}

/** Before a create. */
export function checkEndpoint(dials: Dial[], answers: Answer[], { kubernetes }: Rules): HardwareFinding[] {
  if (kubernetes === undefined || dials.length === 0) return [];
  const { endpoint, staticPods = [] } = kubernetes.controlPlane;
  const seen = (...states: Answer['state'][]): Answer | undefined =>
    answers.find(({ state }) => states.includes(state));
  const about = { check: 'endpoint', subject: 'The control-plane address' } as const;
  const taken = {
    ...about,
    code: 'ENDPOINT_IN_USE',
    severity: 'error',
    expected: `${endpoint} free`,
    remedy: 'Choose another address in spec.controlPlane.endpoint.',
  } as const;

  if (seen('api')) return [mismatch({ ...taken, found: "another cluster's API" })];
  if (staticPods.length > 0 && seen('open', 'refused'))
    return [mismatch({ ...taken, found: 'a machine that has the address' })];
  if (!seen('open', 'refused', 'silent'))
    return [mismatch({ ...about, ...UNTESTED, expected: taken.expected, found: answers[0]?.reason ?? 'no answer' })];
  if (staticPods.length > 0 || seen('open')) return [];
  // Some load balancers turn callers away until they have a server.
  return [
    mismatch({
      ...about,
      code: 'ENDPOINT_SILENT',
      severity: 'warning',
      expected: `a load balancer at ${endpoint}`,
      found: seen('refused', 'silent')?.reason ?? 'no answer',
      remedy: 'Set one up, or supply spec.controlPlane.staticPods. No host can join without it.',
    }),
  ];
}
