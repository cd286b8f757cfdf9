import { discover } from '../../distributions/etcd/discovery/discover.js';
import { dataOf } from '../../distributions/etcd/rebuilding.js';
import { findPaths, findProgram, type Probe } from '../../distributions/host/probe.js';
import { unitEnv } from '../../distributions/host/scripted.js';
import { newcomerSurvey, parseNewcomerSurvey, type NewcomerFacts } from '../../distributions/host/site.js';
import type { Needs } from '../../distributions/rebuilding.js';
import { RefloatError, type Finding } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { isAddress } from '../../model/site/renames.js';
import type { Newcomer, Renames, SavedServer } from '../../model/site/site.js';
import { checkUnused } from '../../model/site/unused.js';
import { stateDirOf } from '../../model/survey.js';
import { minorRank } from '../../model/versions.js';
import { withProbe } from '../hosts/discovery.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import { Journal } from '../planner/journal.js';
import type { HostShell } from '../ssh/shell.js';

/** Where packages keep their files. */
const PACKAGED = /^\/(usr|lib|bin|sbin)\//;

export interface NewcomerRequest {
  host: Host;
  saved: SavedServer;
  needs: Needs;
  clusterId: string;
  /** The paths of the files that it is to be given. */
  paths: string[];
  /** Names whose addresses it is asked for. */
  names: string[];
}

export interface NewcomerLook extends Pick<NewcomerFacts, 'resolved'> {
  newcomer: Newcomer;
  problems: Finding[];
}

async function checkProgram(
  probe: Probe,
  wanted: Needs['programs'][number],
): Promise<{ moved: Renames; problems: Finding[] }> {
  const { name, path, version, takesOlderData } = wanted;
  const found = ((path && (await findProgram(probe, path))) || (await findProgram(probe, name)))?.path;
  const remedy = `Install ${[name, version].filter(Boolean).join(' ')} there.`;
  if (found === undefined)
    return { moved: {}, problems: [{ code: 'UTILITY_MISSING', message: `It has no ${name}.`, remedy }] };

  const has = /\d+\.\d+\.\d+/.exec((await probe('version', found))[0]?.body ?? '')?.[0];
  const gap = has && version ? minorRank(has) - minorRank(version) : 0;
  const message = `It has ${name} ${has}, and the backup is from ${version}.`;
  return {
    moved: path === undefined || path === found ? {} : { [path]: found },
    problems: gap === 0 || (gap === 1 && takesOlderData) ? [] : [{ code: 'VERSION_MISMATCH', message, remedy }],
  };
}

/** The host's own etcd may keep its data elsewhere than the saved server did, under the same unit or another. */
async function ownEtcdData(probe: Probe, { host, needs }: NewcomerRequest): Promise<string[]> {
  const units = new Set([undefined, host.spec.etcd?.unit, ...needs.units]);
  const each = [...units].map((unit) =>
    discover(probe, { unit }).then(dataOf, (error: unknown) => {
      if (error instanceof RefloatError && !error.transient) return [];
      throw error;
    }),
  );
  return (await Promise.all(each)).flat();
}

async function survey(shell: HostShell, { host, needs, names }: NewcomerRequest): Promise<NewcomerFacts> {
  const asked = [...new Set([host.spec.address, ...names])].filter((name) => !isAddress(name));
  const { code, stdout, stderr } = await runReadOnly(shell, newcomerSurvey(stateDirOf(host), needs.account, asked));
  if (code === 0) return parseNewcomerSurvey(stdout);
  const finding = { host: shell.host, message: 'Looking at its addresses failed.', log: lastLines(stderr) };
  throw new RefloatError(
    { code: 'SURVEY_FAILED', ...finding, remedy: 'Check that the login is root, or has sudo.' },
    { transient: code > 128 },
  );
}

/** Looks at a host that is to take a saved server's place, and changes nothing. */
export async function lookAtNewcomer(shell: HostShell, request: NewcomerRequest): Promise<NewcomerLook> {
  const { host, saved, needs, paths } = request;
  const stateDir = stateDirOf(host);
  const existing = (probe: Probe, patterns: string[]): Promise<string[]> =>
    findPaths(probe, patterns).then((found) => found.flat());
  const [
    { resolved, furnishedBy, etcdProcesses, runningUnits, ...facts },
    state,
    [data, holds, traces, packaged, programs],
  ] = await Promise.all([
    survey(shell, request),
    new Journal(shell, stateDir, '').show(),
    withProbe(shell, (probe) =>
      Promise.all([
        ownEtcdData(probe, request).then((own) => existing(probe, [...needs.data, ...own])),
        existing(
          probe,
          needs.units.map((unit) => unitEnv(unit, stateDir).HOLD_FILE!),
        ),
        existing(probe, needs.traces),
        existing(
          probe,
          paths.filter((path) => PACKAGED.test(path)),
        ),
        Promise.all(needs.programs.map((program) => checkProgram(probe, program))),
      ]),
    ),
  ]);
  const moved = Object.assign({}, ...programs.map((program) => program.moved)) as Renames;
  const newcomer = {
    host: shell.host,
    address: host.spec.address,
    stateDir,
    ...state,
    ...facts,
    saved,
    packaged,
    programs: moved,
  };
  const signs = { data, traces, furnishedBy, etcdProcesses, runningUnits, isHeld: holds.length > 0 };
  const problems = [
    ...checkUnused(newcomer, { clusterId: request.clusterId, units: needs.units.flatMap((unit) => unit ?? []) }, signs),
    ...programs.flatMap((program) => program.problems),
  ];
  return { newcomer, resolved, problems: problems.map((finding) => ({ ...finding, host: shell.host })) };
}
