import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { folderOf } from '../../distributions/host/values.js';
import { distributionOf } from '../../distributions/index.js';
import type { BlankFacts, BlankJoin } from '../../distributions/joining.js';
import { checkBlank } from '../../model/checks/blank.js';
import { endpointDown } from '../../model/checks/member-change.js';
import type { ApiContact } from '../../model/contact.js';
import { RefloatError, type Finding } from '../../model/errors.js';
import type { BlankHost, JoinRecipe } from '../../model/joining.js';
import type { Layout } from '../../model/kubernetes.js';
import type { Host } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import { readHostFiles } from '../etcd/certificates.js';
import { hasCode } from '../etcd/failures.js';
import { withProbe } from '../hosts/discovery.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { journalOf } from '../planner/activities.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';

/** It is deleted as soon as the join ends. This is for an operation that never gets there. */
const TOKEN_LIFE_MS = 2 * 3_600_000;

export interface BlankRequest {
  layout: Layout;
  host: Host;
  sponsor: ApiContact;
}

const installerOf = (layout: Layout): BlankJoin => distributionOf(layout).joining!.blank!;

/** The id is the token's public half. The same for every try, so that none is left behind. */
const tokenIdOf = (operation: string): string => createHash('sha256').update(operation).digest('hex').slice(0, 6);

export async function surveyBlank(pool: SshPool, layout: Layout, host: Host, dataDir?: string): Promise<BlankFacts> {
  const installer = installerOf(layout);
  const { code, stdout, stderr } = await runReadOnly(pool.shell(host), installer.survey(stateDirOf(host), dataDir));
  if (code === 0) return installer.parseSurvey(stdout);
  throw new RefloatError({
    code: 'SURVEY_FAILED',
    host: host.metadata.name,
    message: 'Looking for traces of a cluster failed.',
    remedy: 'Check that the login is root, or has sudo.',
    log: lastLines(stderr),
  });
}

async function checkEndpoint(shell: HostShell, { endpoint }: JoinRecipe): Promise<Finding[]> {
  try {
    if (endpoint) (await shell.dial(endpoint.host, Number(endpoint.port))).destroy();
    return [];
  } catch (error) {
    if (!hasCode(error, 'PORT_CLOSED')) throw error;
    return [endpointDown(shell.host, `${endpoint?.host} does not answer it on port ${endpoint?.port}`)];
  }
}

/** Changes nothing. The files are compared here, so that only their paths leave the worker's memory. */
export async function inspectBlank(pool: SshPool, { layout, host, sponsor }: BlankRequest): Promise<BlankHost> {
  const [own, theirs] = [pool.shell(host), pool.shell(sponsor.host)];
  const api = new KubernetesApi(theirs, sponsor.api);
  const { address } = host.spec;
  const get = (path: string): Promise<string | undefined> => api.send('GET', path);
  const recipe = await withProbe(theirs, (probe) =>
    installerOf(layout).recipe({ probe, get, address: sponsor.host.spec.address }, address),
  );
  const stateDir = stateDirOf(host);
  const { shared, required } = recipe;
  const [{ nodeName, halfJoined, ...facts }, state, originals, present, endpoint] = await Promise.all([
    surveyBlank(pool, layout, host, recipe.dataDir),
    new Journal(own, stateDir, '').show(),
    readHostFiles(theirs, [...shared, ...required]),
    readHostFiles(own, [...shared, ...required]),
    checkEndpoint(own, recipe),
  ]);
  const subject = { host: own.host, sponsor: theirs.host, recipe, halfJoined };
  const problems = checkBlank(subject, {
    ...facts,
    notOnSponsor: shared.filter((path) => !originals.get(path)),
    differing: shared.filter((path) => present.get(path) && present.get(path) !== originals.get(path)),
    missing: required.filter((path) => originals.get(path) && !present.get(path)),
  });
  return { ...subject, ...state, address, stateDir, nodeName, problems: [...problems, ...endpoint] };
}

export async function revokeJoinToken(pool: SshPool, layout: Layout, sponsor: ApiContact): Promise<void> {
  const path = installerOf(layout).tokenPath(tokenIdOf(sponsor.operation));
  await new KubernetesApi(pool.shell(sponsor.host), sponsor.api).send('DELETE', path);
}

export interface HandOver extends BlankRequest {
  blank: BlankHost;
  /** Its place among the host's steps. */
  number: number;
  ignoredChecks: string[];
}

/** Gives a blank host the shared files and a new token, in files that only root can read. */
export async function handOverKeys(pool: SshPool, request: HandOver, signal: AbortSignal): Promise<void> {
  const { layout, host, sponsor, blank, number, ignoredChecks } = request;
  const installer = installerOf(layout);
  const theirs = pool.shell(sponsor.host);
  const id = tokenIdOf(sponsor.operation);
  const expires = new Date(Date.now() + TOKEN_LIFE_MS).toISOString().replace(/\.\d+/, '');
  const token = { id, secret: randomBytes(8).toString('hex'), expires };

  await journalOf(pool, sponsor, signal).confirm();
  await revokeJoinToken(pool, layout, sponsor);
  const api = new KubernetesApi(theirs, sponsor.api);
  await api.send('POST', folderOf(installer.tokenPath(id)), installer.tokenObject(token));

  const originals = await readHostFiles(theirs, blank.recipe.shared);
  const own = installer.files(blank, { token, ca: originals.get(blank.recipe.caFile) ?? '', ignoredChecks });
  const journal = journalOf(pool, { host, operation: sponsor.operation }, signal);
  for (const [path, text] of [...originals, ...Object.entries(own)]) {
    await journal.upload(number, path, Buffer.byteLength(text), '600', Readable.from([Buffer.from(text)]));
  }
}
