import { bundlePath } from '../../distributions/host/files.js';
import { factsFrom } from '../../distributions/host/probe.js';
import { siteFiles, startingWorker } from '../../distributions/host/site.js';
import { distributionOf } from '../../distributions/index.js';
import { textIn, type WorkerContext } from '../../distributions/rebuilding.js';
import type { ApiContact } from '../../model/contact.js';
import { RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { Layout, WorkerOutcome } from '../../model/kubernetes.js';
import { nodesBesides } from '../../model/nodes.js';
import type { Permit } from '../../model/permit.js';
import type { Host } from '../../model/resources.js';
import type { Relocation } from '../../model/site/site.js';
import { stateDirOf } from '../../model/survey.js';
import { withProbe } from '../hosts/discovery.js';
import { uploadFiles } from '../hosts/files.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { eachWorker, runAsWorkerStep } from '../kubernetes/workers.js';
import { firstCertificateSha256 } from '../local/pem.js';
import { issue } from '../pki/authority.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { filesOf, rewriteAll } from './furnish.js';
import { readWholeFiles } from './read-files.js';
import type { Saved } from './saved.js';
import { Signer } from './signer.js';

export interface MoveWorkersRequest extends Pick<Relocation, 'formerWorkers' | 'renames'> {
  permit: Permit;
  layout: Layout;
  workers: Host[];
  /** A rebuilt server, and the name of the saved one that it replaces. */
  server: ApiContact & { replaces: string };
}

/** A worker that outlived its servers keeps its files, with their new addresses. */
async function repointed(
  shell: HostShell,
  own: { settings: string[]; caFile: string },
  { saved, files }: WorkerContext['server'],
  renames: Relocation['renames'],
): Promise<PlacedFile[]> {
  const found = (await readWholeFiles(shell, [...own.settings, own.caFile])).files;
  const [theirs, ours] = [textIn(found, own.caFile), textIn(files, saved.kubernetes?.caFile ?? '')];
  if (firstCertificateSha256(theirs ?? '') !== firstCertificateSha256(ours ?? '')) {
    throw new RefloatError({
      code: 'HOST_IN_USE',
      message: 'It is a worker of another cluster.',
      remedy: 'Check the address.',
    });
  }
  return [...rewriteAll(found, renames).values()].filter(
    ({ path, content }) => typeof content === 'string' && content !== textIn(found, path),
  );
}

/** Joins each blank worker as the Node that it replaces, and points any other at the new servers. */
export async function moveWorkers(
  pool: SshPool,
  saved: Saved,
  request: MoveWorkersRequest,
  signal: AbortSignal,
): Promise<WorkerOutcome[]> {
  const { permit, layout, renames, formerWorkers } = request;
  const { rebuilding, joining } = distributionOf(layout);
  const { unit, ...setUp } = rebuilding.workers!;
  const replaced = saved.site.servers.find(({ host }) => host === request.server.replaces)!;
  const server = {
    address: request.server.host.spec.address,
    saved: replaced,
    files: rewriteAll(filesOf(saved, layout, replaced), renames),
  };
  const signer = new Signer(saved.secrets, renames);
  const issueFor: WorkerContext['issue'] = (ca, commonName, organization) =>
    issue(signer.authorityOf(ca, 'the workers'), {
      commonName,
      organizations: [organization],
      names: [],
      usages: ['client'],
      days: 365,
    });

  await journalOf(pool, request.server, signal).confirm();
  const api = new KubernetesApi(pool.shell(request.server.host), request.server.api);
  const nodes = await api.nodes();

  return eachWorker(request.workers, signal, async (host) => {
    const shell = pool.shell(host);
    const [own, { hostname }] = await withProbe(shell, (probe) =>
      Promise.all([setUp.own(probe), probe('facts').then(factsFrom)]),
    );
    // By name first: a rebuilt server may have the address that this worker had.
    const [node] = (formerWorkers[shell.host] ?? []).flatMap((alias) =>
      nodes.filter((one) => nodesBesides([one], [alias.toLowerCase()]).length === 0 && !isServer(one.name)),
    );
    const nodeName = node?.name ?? hostname.toLowerCase();
    const set = siteFiles(stateDirOf(host), permit.operation);
    const journal = journalOf(pool, { operation: permit.operation, host }, signal);
    const outcome = await runAsWorkerStep(journal, permit, signal, async () => {
      const files = own
        ? await repointed(shell, own, server, renames)
        : await setUp.fresh({ nodeName, server, issue: issueFor });
      for (const lock of (!own && joining?.nameLocks(nodeName)) || []) await api.send('DELETE', lock);
      await uploadFiles(journal, { number: 1, to: bundlePath(set) }, files);
      return startingWorker(set, unit);
    });
    return { host: shell.host, nodeName, ...outcome };
  });

  function isServer(nodeName: string): boolean {
    return saved.site.servers.some(({ kubernetes }) => kubernetes?.nodeName === nodeName);
  }
}
