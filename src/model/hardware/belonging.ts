import type { Examined, HostFacts } from './facts.js';
import { mismatch, type HardwareFinding } from './findings.js';

/** The CA that most of these control-plane hosts have. Those that know the API by `endpoint` come first. */
export function authorityOf(servers: HostFacts[], endpoint?: string): string | undefined {
  const nodes = servers.flatMap(({ node }) => (node?.hasApiServer ? node : []));
  const atEndpoint = nodes.filter(({ server = '' }) =>
    [`https://${endpoint}`, `https://${endpoint}:6443`].includes(server),
  );
  const votes = (atEndpoint.length > 0 ? atEndpoint : nodes).map(({ authority }) => authority);
  const count = (authority: string): number => votes.filter((vote) => vote === authority).length;
  return votes.toSorted((a, b) => count(b) - count(a))[0];
}

export function checkNotForeign(
  { role, stays, facts: { host, node } }: Examined,
  authority?: string,
): HardwareFinding[] {
  if (role === undefined || role === 'etcd' || stays || node === undefined || node.authority === authority) return [];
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
