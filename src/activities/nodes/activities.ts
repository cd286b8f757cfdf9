import type { Artifact } from '../../distributions/kubeadm/build/artifacts.js';
import type { ApiContact, Contact, NodesContact } from '../../model/contact.js';
import { findingsOf, RefloatError } from '../../model/errors.js';
import type { Instruction } from '../../model/instruction.js';
import type { Dress } from '../../model/kubeadm/dressing.js';
import type { ApiView } from '../../model/kubeadm/machine.js';
import type { Seat } from '../../model/permit.js';
import type { Host, Reference } from '../../model/resources.js';
import type { Artifacts } from '../../model/spec/etcd-build.js';
import type { NodeFile } from '../../model/spec/kubeadm.js';
import { resolveReference } from '../local/references.js';
import { reach } from '../members/reach.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { obtainArtifact } from './artifacts.js';
import { applyCni, digestCni, type CniRequest } from './cni.js';
import { drainNode } from './drain.js';
import { etcdClientFiles, handOverEntry, revokeToken, type EntryRequest, type ExternalEtcd } from './entry.js';
import { inspectMachines, type Inspectee, type Machines } from './inspect.js';
import { awaitNode, dressNode, recordEtcdEndpoints, viewApi, type WantedNode } from './objects.js';
import { apiAsHolder, apiAt } from './reach.js';
import { archivesIn, importImages, resolveFiles, supplyNode, type Archives, type SupplyRequest } from './supply.js';

/** All that the worker must be able to give the hosts. */
export interface Stock {
  artifacts?: Artifacts;
  wanted: Artifact[];
  archives?: Archives;
  files: NodeFile[];
  staticPods: Reference[];
  etcd?: ExternalEtcd;
}

export interface NodeActivities {
  inspectMachines: Activity<Inspectee[], Machines>;
  viewApi: Activity<NodesContact, ApiView>;
  holdsKubernetes: Activity<Contact, boolean>;
  checkStock: Activity<Stock, void>;
  supplyNode: Activity<SupplyRequest, void>;
  importImages: Activity<Seat & Archives, void>;
  handOverEntry: Activity<EntryRequest, void>;
  revokeToken: Activity<{ sponsor: NodesContact; host: string }, boolean>;
  /** `log` prints the end of the kubelet's log on `on`, for when it is late. */
  awaitNode: Activity<NodesContact & { wanted: WantedNode; waitMs: number; on: Host; log: Instruction }, void>;
  dressNodes: Activity<NodesContact & { nodes: { name: string; dress: Dress }[] }, void>;
  drainNode: Activity<NodesContact & { name: string; waitMs: number }, void>;
  deleteNodes: Activity<NodesContact & { names: string[] }, void>;
  digestCni: Activity<CniRequest, string>;
  applyCni: Activity<ApiContact & CniRequest, void>;
  recordEtcdEndpoints: Activity<ApiContact & { endpoints: string[] }, void>;
}

async function checkStock(pool: SshPool, stock: Stock, signal: AbortSignal): Promise<void> {
  const { artifacts, wanted, archives, files, staticPods, etcd } = stock;
  const results = await Promise.allSettled([
    ...wanted.map((artifact) => obtainArtifact(artifacts, artifact, signal)),
    ...files.map((file) => resolveFiles([file])),
    ...staticPods.map((reference) => resolveReference(reference, 'controlPlane.staticPods')),
    ...(archives ? [archivesIn(archives)] : []),
    ...(etcd ? [etcdClientFiles(pool, etcd)] : []),
  ]);
  const findings = results.flatMap((result) => (result.status === 'rejected' ? findingsOf(result.reason) : []));
  if (findings.length > 0) throw new RefloatError(findings);
}

export function nodeActivities(pool: SshPool): NodeActivities {
  return {
    inspectMachines: durable((hosts, { limits, signal }) => inspectMachines(pool, hosts, limits.reconnectMs, signal)),
    viewApi: durable((contact) => viewApi(apiAt(pool, contact))),
    holdsKubernetes: durable((contact) =>
      reach(pool, contact, async (member) => (await member.namesUnder('/registry/namespaces/')).length > 0),
    ),
    checkStock: durable((stock, { signal }) => checkStock(pool, stock, signal)),
    supplyNode: durable((request, call) => supplyNode(pool, request, call)),
    importImages: durable((request, call) => importImages(pool, request, call)),
    handOverEntry: durable((request, { signal }) => handOverEntry(pool, request, signal)),
    revokeToken: durable(({ sponsor, host }) => revokeToken(pool, sponsor, host)),
    awaitNode: durable(({ wanted, waitMs, on, log, ...contact }, { signal }) =>
      awaitNode(apiAt(pool, contact), wanted, waitMs, signal).catch(async (error: unknown) => {
        if (!(error instanceof RefloatError)) throw error;
        const ending = await runReadOnly(pool.shell(on), log, signal).catch(() => undefined);
        throw new RefloatError(error.findings.map((one) => ({ ...one, log: ending && lastLines(ending.stdout) })));
      }),
    ),
    dressNodes: durable(async ({ nodes, ...contact }) => {
      const api = await apiAsHolder(pool, contact);
      for (const { name, dress } of nodes) await dressNode(api, name, dress);
    }),
    drainNode: durable(async (request, { signal }) =>
      drainNode(await apiAsHolder(pool, request), request.name, request.waitMs, signal),
    ),
    deleteNodes: durable(async (request, { signal }) => {
      const api = await apiAsHolder(pool, request, signal);
      for (const name of request.names) await api.deleteNode(name);
    }),
    digestCni: durable((request, { signal }) => digestCni(request, signal)),
    applyCni: durable((request, { signal }) => applyCni(pool, request, signal)),
    recordEtcdEndpoints: durable(async (request) =>
      recordEtcdEndpoints(await apiAsHolder(pool, request), request.endpoints),
    ),
  };
}
