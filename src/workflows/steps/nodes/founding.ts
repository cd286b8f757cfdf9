import { uuid4 } from '@temporalio/workflow';
import { clusterExisted, mayExistUnseen } from '../../../model/build/founding.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import { mayServe, type NodeScene } from '../../../model/kubeadm/scene.js';
import { firstRecord, newestRecord, type ClusterRecord } from '../../../model/record.js';
import { isDeleted } from '../../../model/rollout/ledger.js';
import type { Operation } from '../../engine/operation.js';
import { peersIn } from '../members/seats.js';

function requireFenced({ options }: Operation<'apply'>, founder: string): void {
  if (options.fenced) return;
  throw new RefloatError({
    code: 'FOUNDER_NOT_FENCED',
    host: founder,
    message: 'It has begun `kubeadm init`, and may have finished. A second founder would make a second cluster.',
    remedy: 'Bring it back, or power it off for good and add --fenced.',
  });
}

/** Refuses to create a cluster that has existed, or that another host may be creating. Gives its first record. */
export async function checkFounding(operation: Operation<'apply'>, scene: NodeScene): Promise<ClusterRecord> {
  const { cluster, citizens, external, live } = scene;
  const { name } = cluster.metadata;
  const { recreate, existed } = operation.options;
  const candidates = citizens.filter((citizen) => mayServe(citizen, cluster));
  refuseIfAny(candidates.flatMap(({ failures }) => failures));

  const copy = await operation.quietly({ reconnectMs: 0 }).askStoreForRecord(cluster);
  const onHosts = candidates
    .filter((one) => !operation.options.reset?.includes(one.name))
    .map(({ machine }) => machine?.record);
  // An etcd's own record says nothing of Kubernetes.
  const isOfThis = (record: ClusterRecord | undefined): boolean =>
    record?.kubeadm ? record.kubeadm.name === name : !external && !record?.name;
  const known = newestRecord([...[...onHosts, scene.record].filter(isOfThis), copy]);
  const founder = known?.kubeadm?.founder;
  const isUsed =
    external && live && !founder && (await operation.quietly().holdsKubernetes(operation.contact(live.serving[0])));
  if (!recreate && (((known ?? existed) && !founder) || isUsed))
    throw new RefloatError(clusterExisted(name, isDeleted(known)));

  const unseen = candidates.filter(({ machine }) => !machine).map((one) => one.name);
  if (founder && unseen.includes(founder)) requireFenced(operation, founder);
  if (unseen.length > 0 && !founder && !recreate) throw new RefloatError(mayExistUnseen(name, unseen));

  const generation = Math.max(0, ...[...onHosts, copy, scene.record].map((record) => record?.generation ?? 0));
  const first = firstRecord(uuid4(), { members: peersIn(live?.listed ?? []), leftOut: [] });
  return { ...((external && scene.record) || first), generation, kubeadm: undefined };
}
