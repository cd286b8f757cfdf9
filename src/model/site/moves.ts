import { hostsIn } from '../documents/selection.js';
import type { Document, Host } from '../resources.js';
import { rewrite } from './renames.js';
import type { Renames } from './site.js';

export const isCalled = ({ metadata, spec }: Host, word: string | undefined): boolean =>
  metadata.name === word || spec.address === word;

/** What `--map` gives as the new place of a Host, by its name or else its address. */
function newPlaceOf({ metadata, spec }: Host, map: Renames): string | undefined {
  const key = [metadata.name, spec.address].find((word) => Object.hasOwn(map, word));
  return key === undefined ? undefined : map[key];
}

/**
 * The documents as they are once the cluster has moved. A Host that is mapped to an address gets that address. One that
 * is mapped to another Host hands its labels to that one, and goes.
 */
export function moveDocuments(documents: Document[], map: Renames): Document[] {
  const hosts = hostsIn(documents);
  const staying = hosts.filter((host) => newPlaceOf(host, map) === undefined);
  const successorOf = (host: Host): Host | undefined => staying.find((other) => isCalled(other, newPlaceOf(host, map)));
  const readdressed = (host: Host): string => {
    const place = newPlaceOf(host, map);
    return place === undefined || isCalled(host, place)
      ? host.spec.address
      : (successorOf(host)?.spec.address ?? place);
  };
  const addresses = { ...map, ...Object.fromEntries(hosts.map((host) => [host.spec.address, readdressed(host)])) };

  return documents.flatMap((document): Document[] => {
    if (document.kind === 'EtcdCluster') return [document];
    if (document.kind === 'Cluster') {
      const { controlPlane } = document.spec;
      const endpoint = controlPlane.endpoint && rewrite(`https://${controlPlane.endpoint}`, addresses).slice(8);
      return [
        { ...document, spec: { ...document.spec, controlPlane: { ...controlPlane, ...(endpoint && { endpoint }) } } },
      ];
    }
    if (document.kind !== 'Host') return [document];
    if (successorOf(document)) return [];
    const labels = hosts.find((old) => successorOf(old) === document)?.metadata.labels;
    const metadata = { ...document.metadata, ...(labels && { labels: { ...document.metadata.labels, ...labels } }) };
    // Overrides may name the old address too, as a peer URL does.
    const etcd =
      document.spec.etcd &&
      (JSON.parse(rewrite(JSON.stringify(document.spec.etcd), addresses)) as Host['spec']['etcd']);
    return [
      { ...document, metadata, spec: { ...document.spec, address: readdressed(document), ...(etcd && { etcd }) } },
    ];
  });
}
