import { parseSurvey, surveyInstruction } from '../../distributions/etcd/survey.js';
import { parseServerSurvey, serverSurvey } from '../../distributions/host/server-survey.js';
import { hostsBesides } from '../../model/documents/selection.js';
import { findingsOf, RefloatError } from '../../model/errors.js';
import type { Instruction } from '../../model/instruction.js';
import type { KubernetesServer, KubernetesSettings, Layout } from '../../model/kubernetes.js';
import type { MemberSettings } from '../../model/member.js';
import type { ClientSpec, Host } from '../../model/resources.js';
import { poolRequestOf, type PooledTarget, type PoolRequest } from '../../model/spares.js';
import { stateDirOf, type Member, type Server, type Survey } from '../../model/survey.js';
import { readCertificates, readHostFiles } from '../etcd/certificates.js';
import { withMember } from '../etcd/member-client.js';
import { firstCertificateSha256, validityOf } from '../local/pem.js';
import { isTransient, persist } from '../patience.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { discoverServer } from './discovery.js';
import { asSurvey, surveyPool, type Look } from './survey-pool.js';

export interface SurveyRequest {
  hosts: Host[];
  layout: Layout;
  client?: ClientSpec;
  /** Also read the revision of each stopped member's database. */
  readDatabases?: boolean;
  /** With this, the survey tells members from spares. */
  pool?: PoolRequest;
}

export function isEtcdDown(error: unknown): boolean {
  return findingsOf(error).every(({ code }) => code === 'ETCD_DOWN' || code === 'PORT_CLOSED');
}

async function askEtcd(
  shell: HostShell,
  settings: MemberSettings,
  client: ClientSpec | undefined,
): Promise<Pick<Member, 'status' | 'clientProblems'>> {
  try {
    return {
      status: await withMember(shell, settings.client, client, (member) => member.status()),
      clientProblems: [],
    };
  } catch (error) {
    if (isEtcdDown(error)) return { clientProblems: [] };
    if (isTransient(error)) throw error;
    return { clientProblems: findingsOf(error, shell.host) };
  }
}

export async function runSurvey(shell: HostShell, instruction: Instruction): Promise<string> {
  const { code, stdout, stderr } = await runReadOnly(shell, instruction);
  if (code === 0) return stdout;
  throw new RefloatError(
    {
      code: 'SURVEY_FAILED',
      host: shell.host,
      message: "Looking at etcd's folders and service failed.",
      remedy: 'Check that the login may read them.',
      log: lastLines(stderr),
    },
    { transient: code > 128 },
  );
}

async function surveyEtcd(
  shell: HostShell,
  settings: MemberSettings,
  stateDir: string,
  { client, readDatabases = false }: SurveyRequest,
): Promise<Omit<Member, keyof Server>> {
  const [facts, certificates, etcd] = await Promise.all([
    runSurvey(shell, surveyInstruction(settings, stateDir, readDatabases)).then(parseSurvey),
    readCertificates(shell, settings.certificateFiles),
    askEtcd(shell, settings, client),
  ]);
  return { settings, facts, certificates, ...etcd };
}

async function surveyKubernetes(
  shell: HostShell,
  settings: KubernetesSettings,
  stateDir: string,
): Promise<KubernetesServer> {
  const [facts, texts] = await Promise.all([
    runSurvey(shell, serverSurvey(settings, stateDir)).then(parseServerSurvey),
    readHostFiles(shell, settings.certificateFiles),
  ]);
  return {
    settings,
    facts: { ...facts, caSha256: firstCertificateSha256(texts.get(settings.caFile) ?? '') },
    certificates: [...texts].flatMap(([file, text]) => validityOf(file, text) ?? []),
  };
}

async function surveyHost(shell: HostShell, host: Host, request: SurveyRequest): Promise<Server> {
  const stateDir = stateDirOf(host);
  const [found, state] = await Promise.all([
    discoverServer(shell, host, request.layout),
    new Journal(shell, stateDir, '').show(),
  ]);
  const [etcd, kubernetes] = await Promise.all([
    found.etcd && surveyEtcd(shell, found.etcd, stateDir, request),
    found.kubernetes && surveyKubernetes(shell, found.kubernetes, stateDir),
  ]);
  return { host: shell.host, address: host.spec.address, stateDir, ...state, ...etcd, kubernetes };
}

/** The request that looks at all of a cluster's servers but those named. */
export function surveyOf(target: PooledTarget, without?: string[]): SurveyRequest {
  const { hosts, layout, client } = target;
  return { hosts: hostsBesides(hosts, without), layout, client, pool: poolRequestOf(target, without) };
}

/** Looks at every host, and changes nothing. A host that stays out of reach for `patienceMs` is a failure in the result. */
export async function surveyHosts(
  pool: SshPool,
  request: SurveyRequest,
  patienceMs = 0,
  signal?: AbortSignal,
): Promise<Survey> {
  async function look(host: Host, until = signal): Promise<Look> {
    try {
      const server = await persist(() => surveyHost(pool.shell(host), host, request), patienceMs, until);
      return { server, failures: [] };
    } catch (error) {
      return { failures: findingsOf(error).map((finding) => ({ ...finding, host: host.metadata.name })) };
    }
  }
  const survey = request.pool
    ? await surveyPool(request.hosts, request.pool, look, signal)
    : asSurvey(await Promise.all(request.hosts.map((host) => look(host))));
  signal?.throwIfAborted();
  return survey;
}
