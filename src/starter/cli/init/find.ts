import { surveyKubernetes } from '../../../activities/adoption/kubernetes-survey.js';
import { lookAt } from '../../../activities/adoption/look.js';
import { recogniseCluster, SshNodeSurveyor } from '../../../activities/adoption/node-surveyor.js';
import { surveyCluster } from '../../../activities/adoption/survey.js';
import { checkWorkerKeys } from '../../../activities/adoption/worker-keys.js';
import { resolvePassword } from '../../../activities/local/references.js';
import { SshPool } from '../../../activities/ssh/pool.js';
import { inherit } from '../../../model/documents/selection.js';
import type { EtcdCluster, Host } from '../../../model/resources.js';
import { note } from '../output.js';
import { prepareSshAccess } from '../ssh-prompts.js';
import { adopt, isWorker, type Adoption } from './documents.js';
import type { InitFlags } from './draft.js';

/** Announces each address once, and asks what its login needs. */
function greeter(): (hosts: Host[]) => Promise<void> {
  const greeted = new Set<string>();
  return async (hosts) => {
    const fresh = hosts.filter(({ metadata }) => !greeted.has(metadata.name));
    if (fresh.length === 0) return;
    for (const { metadata } of fresh) greeted.add(metadata.name);
    note(`Looking at ${fresh.map(({ metadata }) => metadata.name).join(', ')}`);
    await prepareSshAccess(fresh);
  };
}

/** Finds what runs on the given hosts, and the rest of their cluster. */
export async function findCluster(given: Host[], draft: EtcdCluster, flags: InitFlags): Promise<Adoption> {
  const { client } = draft.spec;
  if (client?.password) await resolvePassword(client.password, "The etcd user's password");
  const pool = new SshPool();
  const prepare = greeter();
  try {
    await prepare(given);
    // No kind of Kubernetes is found on a host with no systemd.
    const distribution = flags.distribution ?? (flags.start ? 'etcd' : await recogniseCluster(pool, given));
    const survey = await (distribution === 'etcd'
      ? surveyCluster(given, { prepare, look: (host) => lookAt(pool.shell(host), inherit(draft, host), client) })
      : surveyKubernetes(given, new SshNodeSurveyor(pool, distribution, draft, prepare)));
    const found = adopt(distribution, survey, draft);
    const unvisited = found.members.filter((one) => isWorker(one) && !one.isChecked).map(({ host }) => host);
    return { ...found, warnings: [...found.warnings, ...(await checkWorkerKeys(unvisited))] };
  } finally {
    await pool.close();
  }
}
