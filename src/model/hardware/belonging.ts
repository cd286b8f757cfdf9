import type { HostFacts, NodeFacts } from './facts.js';
import { mismatch, type HardwareFinding } from './findings.js';

export function servesAt({ server = '' }: NodeFacts, endpoint: string | undefined): boolean {
  return endpoint === undefined || [`https://${endpoint}`, `https://${endpoint}:6443`].includes(server);
}

/** The CA that most of these control-plane hosts have. Those that know the API by `endpoint` come first. */
export function authorityOf(servers: HostFacts[], endpoint?: string): string | undefined {
  const nodes = servers.flatMap(({ node }) => (node?.hasApiServer || node?.server ? node : []));
  const atEndpoint = nodes.filter((node) => servesAt(node, endpoint));
  const votes = (atEndpoint.length > 0 ? atEndpoint : nodes).map(({ authority }) => authority);
  const count = (authority: string): number => votes.filter((vote) => vote === authority).length;
  return votes.toSorted((a, b) => count(b) - count(a))[0];
}

export function checkNotForeign({ host, node }: HostFacts, authority?: string): HardwareFinding[] {
  if (node === undefined || node.authority === authority) return [];
  return [
    mismatch({
      code: 'HOST_OCCUPIED',
      severity: 'error',
      host,
      subject: 'Use',
      expected: 'a free host',
      found: 'a node of another cluster',
      remedy: 'Take the Host out of the selector, or run `kubeadm reset` there if that cluster is gone.',
    }),
  ];
}

/** An adopted cluster may be known by another name, so this alone does not show that it is the wrong one. */
export function checkSameEndpoint({ host, node }: HostFacts, endpoint: string | undefined): HardwareFinding[] {
  if (node?.server === undefined || servesAt(node, endpoint)) return [];
  return [
    mismatch({
      code: 'ENDPOINT_DIFFERS',
      check: 'endpoint',
      severity: 'warning',
      host,
      subject: 'Its cluster',
      expected: `an API at ${endpoint}`,
      found: `one at ${node.server}`,
      remedy: 'Make sure that the cluster on this host is the one that you mean.',
    }),
  ];
}
