import type { Role } from '../../distributions/distribution.js';
import { factsFrom, type Probe } from '../../distributions/host/probe.js';
import { distributionOf, recogniseAll } from '../../distributions/index.js';
import { inherit } from '../../model/documents/selection.js';
import { RefloatError } from '../../model/errors.js';
import type { ClusterNode, DistributionName, KubernetesDistribution } from '../../model/kubernetes.js';
import type { EtcdCluster, Host } from '../../model/resources.js';
import { withMember } from '../etcd/member-client.js';
import { withProbe } from '../hosts/discovery.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { firstCertificateSha256 } from '../local/pem.js';
import type { SshPool } from '../ssh/pool.js';
import { askMember } from './look.js';
import type { NodeSighting, NodeSurveyor } from './node-search.js';

/** Each running API server keeps a key here, named by its address. */
const API_SERVERS_IN_ETCD = '/registry/masterleases/';

async function machineOf(probe: Probe): Promise<string> {
  const { hostname, machineId } = factsFrom(await probe('facts'));
  return `${hostname} ${machineId}`;
}

/** The first kind of Kubernetes that is on every host with any, or else standalone etcd. */
export async function recogniseCluster(pool: SshPool, hosts: Host[]): Promise<DistributionName> {
  const results = await Promise.allSettled(hosts.map((host) => withProbe(pool.shell(host), recogniseAll)));
  const answers = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as unknown] : []));
  if (answers.length === 0) {
    if (!failures.every((error) => error instanceof RefloatError)) throw failures[0];
    throw new RefloatError(failures.flatMap(({ findings }) => findings));
  }
  const kinds = answers
    .map((found) => found.map(({ distribution }) => distribution).filter((name) => name !== 'etcd'))
    .filter((names) => names.length > 0);
  return kinds[0]?.find((name) => kinds.every((names) => names.includes(name))) ?? kinds[0]?.[0] ?? 'etcd';
}

/** Looks at a cluster's hosts over SSH. `etcdCluster` is what the operator says of an external etcd. */
export class SshNodeSurveyor implements NodeSurveyor {
  constructor(
    private readonly pool: SshPool,
    readonly distribution: KubernetesDistribution,
    private readonly etcdCluster: EtcdCluster,
    readonly prepare: NodeSurveyor['prepare'],
  ) {}

  lookAtNode(host: Host): Promise<NodeSighting> {
    const { distribution } = this;
    const driver = distributionOf(this);
    const shell = this.pool.shell(host);
    return withProbe(shell, async (probe) => {
      const role = await this.roleOn(probe);
      const [{ authority = '', ...leads }, machine] = await Promise.all([driver.leads!(probe, role), machineOf(probe)]);
      const node = { ...leads, role, machine, caSha256: firstCertificateSha256(authority) };
      if (role === 'worker') return node;

      const external = leads.externalEtcd && { etcd: [], controlPlane: [host.metadata.name] };
      const { etcd: settings, kubernetes } = await driver.discover(probe, host, { distribution, external });
      const etcd = settings && (await askMember(shell, settings, undefined));
      const apiServers =
        etcd?.status?.hasQuorum && !kubernetes?.api
          ? await withMember(shell, etcd.settings.client, undefined, (member) =>
              member.namesUnder(API_SERVERS_IN_ETCD),
            ).catch(() => [])
          : [];
      return { ...node, kubernetes, etcd, servers: [...apiServers, ...node.servers] };
    });
  }

  lookAtEtcd(host: Host): ReturnType<NodeSurveyor['lookAtEtcd']> {
    const shell = this.pool.shell(host);
    const layout = { distribution: this.distribution, external: { etcd: [host.metadata.name], controlPlane: [] } };
    return withProbe(shell, async (probe) => {
      const { etcd } = await distributionOf(layout).discover(probe, inherit(this.etcdCluster, host), layout);
      return { ...(await askMember(shell, etcd!, this.etcdCluster.spec.client)), machine: await machineOf(probe) };
    });
  }

  listNodes(host: Host, { kubernetes }: NodeSighting): Promise<ClusterNode[]> {
    return new KubernetesApi(this.pool.shell(host), kubernetes!.api!).nodes();
  }

  private async roleOn(probe: Probe): Promise<Role> {
    const role = await distributionOf(this).recognise(probe);
    if (role !== undefined) return role;
    const other = (await recogniseAll(probe)).find(({ distribution }) => distribution !== 'etcd');
    throw new RefloatError(
      other
        ? {
            code: 'DISTRIBUTION_MISMATCH',
            message: `It is a ${other.role} of ${other.distribution}, and the cluster is ${this.distribution}.`,
            remedy: 'Run `refloat init` once for each cluster, each with its own -f.',
          }
        : {
            code: 'SERVER_NOT_FOUND',
            message: `It is neither a server nor a worker of ${this.distribution}.`,
            remedy: 'Check the address.',
          },
    );
  }
}
