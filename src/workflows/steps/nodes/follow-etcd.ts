import { pointAtEtcd } from '../../../distributions/kubeadm/build/steps.js';
import { pointsAt } from '../../../model/kubeadm/scene.js';
import type { Server } from '../../../model/survey.js';
import type { HeldCluster } from '../../held-cluster.js';
import { apiContact, awaitApis } from '../kubernetes.js';

/** Gives API servers, one at a time, these endpoints of their external etcd. Gives them back as they then are. */
export async function followEtcd(held: HeldCluster, servers: Server[], endpoints: string[]): Promise<Server[]> {
  const { operation } = held;
  const behind = servers.filter((server) => !pointsAt(server, endpoints));
  if (behind.length === 0) return servers;
  operation.phase("follow etcd's members");
  await awaitApis(held, servers);
  await operation.quietly().recordEtcdEndpoints({ ...apiContact(operation, servers[0]!)!, endpoints });
  for (const server of behind) {
    await held.planner(server.host).apply(pointAtEtcd(server.stateDir, endpoints));
    await awaitApis(held, [server]);
  }
  return servers.map(({ kubernetes, ...server }) => {
    const variables = { ...kubernetes!.settings.variables, ETCD_SERVERS: endpoints.join(',') };
    return { ...server, kubernetes: { ...kubernetes!, settings: { ...kubernetes!.settings, variables } } };
  });
}
