import type { ClusterNode } from './kubernetes.js';
import type { Seen } from './situation.js';
import { serversOf } from './survey.js';

/** Every name and address by which a Node may be one of the file's hosts. */
export function namesInFile(seen: Seen, workerNodes: string[] = []): string[] {
  const { hosts, workers } = seen.target;
  const names = [
    ...[...hosts, ...workers].flatMap(({ metadata, spec }) => [metadata.name, spec.address]),
    ...serversOf(seen).flatMap(({ kubernetes }) => kubernetes?.settings.nodeName ?? []),
    ...workerNodes,
  ];
  return [...new Set(names.map((name) => name.toLowerCase()))];
}

export function nodesBesides<Node extends Pick<ClusterNode, 'name' | 'addresses'>>(
  nodes: Node[],
  known: string[],
): Node[] {
  return nodes.filter(
    ({ name, addresses }) => ![name, ...addresses].some((alias) => known.includes(alias.toLowerCase())),
  );
}
