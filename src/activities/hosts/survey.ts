import { parseSurvey, surveyInstruction } from '../../distributions/etcd/survey.js';
import { findingsOf, RefloatError } from '../../model/errors.js';
import type { MemberSettings } from '../../model/member.js';
import type { ClientSpec, Host } from '../../model/resources.js';
import { stateDirOf, type HostFacts, type Member, type Survey } from '../../model/survey.js';
import { readCertificates } from '../etcd/certificates.js';
import { withMember } from '../etcd/member-client.js';
import { isTransient, persist } from '../patience.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { discoverMember } from './discovery.js';

export interface SurveyRequest {
  hosts: Host[];
  client?: ClientSpec;
  /** Also read the revision of each stopped member's database. */
  readDatabases?: boolean;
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

async function readFacts(
  shell: HostShell,
  settings: MemberSettings,
  stateDir: string,
  deep: boolean,
): Promise<HostFacts> {
  const { code, stdout, stderr } = await runReadOnly(shell, surveyInstruction(settings, stateDir, deep));
  if (code === 0) return parseSurvey(stdout);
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

async function surveyHost(shell: HostShell, host: Host, request: SurveyRequest): Promise<Member> {
  const stateDir = stateDirOf(host);
  const [settings, state] = await Promise.all([discoverMember(shell, host), new Journal(shell, stateDir, '').show()]);
  const [facts, certificates, etcd] = await Promise.all([
    readFacts(shell, settings, stateDir, request.readDatabases ?? false),
    readCertificates(shell, settings.certificateFiles),
    askEtcd(shell, settings, request.client),
  ]);
  return { host: shell.host, address: host.spec.address, stateDir, settings, facts, certificates, ...state, ...etcd };
}

/** Looks at every host, and changes nothing. A host that stays out of reach for `patienceMs` is a failure in the result. */
export async function surveyHosts(
  pool: SshPool,
  request: SurveyRequest,
  patienceMs = 0,
  signal?: AbortSignal,
): Promise<Survey> {
  const each = await Promise.all(
    request.hosts.map(async (host): Promise<Survey> => {
      try {
        const member = await persist(() => surveyHost(pool.shell(host), host, request), patienceMs, signal);
        return { members: [member], failures: [] };
      } catch (error) {
        signal?.throwIfAborted();
        const { name } = host.metadata;
        return { members: [], failures: findingsOf(error).map((finding) => ({ ...finding, host: name })) };
      }
    }),
  );
  return { members: each.flatMap(({ members }) => members), failures: each.flatMap(({ failures }) => failures) };
}
