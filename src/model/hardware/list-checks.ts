import { routeTo } from '../documents/consistency.js';
import { clustersIn, hostsIn, targetOf } from '../documents/selection.js';
import { chooseCluster } from '../documents/target.js';
import { asKubeadmCluster, hostedIn } from '../hosted/target.js';
import type { AnyCluster, Document, Host } from '../resources.js';
import { nameOf } from '../spares.js';
import { listOf } from '../units.js';
import { mismatch, type HardwareFinding } from './findings.js';
import { sharing } from './fleet-checks.js';
import { normaliseMac } from './mac.js';

/** Other commands refuse a file for these. The check reports them among all else. */
export const FAULTS_OF_THE_LIST = ['NAME_REPEATED', 'HOST_REPEATED', 'SELECTOR_EMPTY'];

export function clusterIfAny(documents: Document[], name: string | undefined): AnyCluster | undefined {
  const clusters = [...clustersIn(documents), ...hostedIn(documents).map(asKubeadmCluster)];
  return clusters.length === 0 && name === undefined ? undefined : chooseCluster(clusters, name);
}

export interface List {
  /** The documents with only the first Host of each name, since findings go by name. */
  distinct: Document[];
  /** Those of its Hosts that the cluster selects, or all when there is no cluster. */
  hosts: Host[];
  /** The other Hosts that share a name. */
  namesakes: Host[];
}

export function listFor(cluster: AnyCluster | undefined, documents: Document[]): List {
  const firsts = new Map(
    hostsIn(documents)
      .toReversed()
      .map((host) => [nameOf(host), host]),
  );
  const distinct = documents.filter((one) => one.kind !== 'Host' || firsts.get(nameOf(one)) === one);
  const target = cluster && targetOf(cluster, distinct);
  const hosts = target ? [...target.hosts, ...target.workers] : hostsIn(distinct);
  const isListed = (host: Host): boolean =>
    distinct.includes(host) && hosts.some((one) => nameOf(one) === nameOf(host));
  return {
    distinct,
    hosts,
    namesakes: sharing(hostsIn(documents), nameOf)
      .map(([host]) => host)
      .filter((host) => !isListed(host)),
  };
}

const macOf = ({ spec: { mac } }: Host): string | undefined => mac && (normaliseMac(mac) ?? mac);

function bmcUrlOf({ spec: { bmc } }: Host): URL | undefined {
  return bmc && URL.canParse(bmc.url) ? new URL(bmc.url) : undefined;
}

/** One Redfish service may manage several systems, which its path tells apart. */
function bmcOf(host: Host): string | undefined {
  const url = bmcUrlOf(host);
  const port = url?.protocol === 'ipmi:' && url.port === '623' ? '' : url?.port;
  return url && `${url.hostname.toLowerCase()}${port ? `:${port}` : ''}${url.pathname.replace(/\/+$/, '')}`;
}

const UNIQUE = [
  { code: 'NAME_REPEATED', what: 'name', keyOf: nameOf, shown: nameOf },
  { code: 'HOST_REPEATED', what: 'address', keyOf: routeTo, shown: ({ spec }: Host) => spec.address },
  { code: 'MAC_REPEATED', what: 'MAC address', keyOf: macOf, shown: macOf },
  { code: 'BMC_REPEATED', what: 'BMC', keyOf: bmcOf, shown: bmcOf },
] as const;

export function checkList(hosts: Host[]): HardwareFinding[] {
  return UNIQUE.flatMap(({ code, what, keyOf, shown }) =>
    sharing(hosts, keyOf).map(([host, others]) =>
      mismatch({
        code,
        check: 'list',
        severity: 'error',
        host: nameOf(host),
        subject: 'The list',
        expected: `its own ${what}`,
        found: `${shown(host)}, also on ${listOf(others.map((other) => (what === 'name' ? other.spec.address : nameOf(other))))}`,
        remedy: `List each machine once, with its own ${what}.`,
      }),
    ),
  );
}
