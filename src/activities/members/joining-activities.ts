import { setTimeout as sleep } from 'node:timers/promises';
import { distributionOf } from '../../distributions/index.js';
import { withRolesOnly } from '../../model/checks/identify.js';
import type { ApiContact } from '../../model/contact.js';
import type { BlankHost, Upstream } from '../../model/joining.js';
import type { ClusterNode, Layout } from '../../model/kubernetes.js';
import type { Host } from '../../model/resources.js';
import { withProbe } from '../hosts/discovery.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { handOverKeys, inspectBlank, revokeJoinToken, surveyBlank } from './blank-host.js';
import type { BlankRequest, HandOver } from './blank-host.js';

/** RKE2 and k3s keep a deleted Node until their controllers, which may need a new leader first, have let it go. */
const FINALIZERS_MS = 60_000;

export interface JoiningActivities {
  listNodes: Activity<ApiContact, ClusterNode[]>;
  findUpstreams: Activity<{ layout: Layout; hosts: Host[] }, Upstream[]>;
  /** Deletes the Node, if one is named, and the objects at `paths`. False if the Node lingers. */
  freeNodeName: Activity<ApiContact & { node?: string; paths: string[] }, boolean>;
  isHalfJoined: Activity<{ layout: Layout; host: Host }, boolean>;
  inspectBlank: Activity<BlankRequest, BlankHost>;
  handOverKeys: Activity<HandOver, void>;
  revokeJoinToken: Activity<{ layout: Layout; sponsor: ApiContact }, void>;
}

async function deleteNode(api: KubernetesApi, name: string, signal: AbortSignal): Promise<boolean> {
  await api.deleteNode(name);
  const deadline = Date.now() + FINALIZERS_MS;
  while (await api.send('GET', `/api/v1/nodes/${encodeURIComponent(name)}`)) {
    if (Date.now() >= deadline) return false;
    await sleep(500, undefined, { signal });
  }
  return true;
}

export function joiningActivities(pool: SshPool): JoiningActivities {
  const apiOf = ({ host, api }: ApiContact): KubernetesApi => new KubernetesApi(pool.shell(host), api);
  return {
    listNodes: durable(async (request) => (await apiOf(request).nodes()).map(withRolesOnly)),
    findUpstreams: durable(async ({ layout, hosts }) => {
      const each = hosts.map(async (host) => {
        const found = await withProbe(pool.shell(host), (probe) => distributionOf(layout).joining!.upstreams(probe));
        return found.map(({ setting, address }) => ({
          setting,
          address: address.toLowerCase(),
          host: host.metadata.name,
        }));
      });
      return (await Promise.all(each)).flat();
    }),
    freeNodeName: durable(async (request, { signal }) => {
      await journalOf(pool, request, signal).confirm();
      const api = apiOf(request);
      for (const path of request.paths) await api.send('DELETE', path);
      return request.node === undefined || deleteNode(api, request.node, signal);
    }),
    isHalfJoined: durable(async ({ layout, host }) => (await surveyBlank(pool, layout, host)).halfJoined),
    inspectBlank: durable((request) => inspectBlank(pool, request)),
    handOverKeys: durable((request, { signal }) => handOverKeys(pool, request, signal)),
    revokeJoinToken: durable(({ layout, sponsor }) => revokeJoinToken(pool, layout, sponsor)),
  };
}
