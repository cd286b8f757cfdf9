import { join } from 'node:path';
import { stagedPrograms } from '../../distributions/etcd/build/steps.js';
import { folderOf } from '../../distributions/host/values.js';
import type { Arguments } from '../../model/build/arguments.js';
import type { Fit, Release } from '../../model/build/setup.js';
import { RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import type { MemberSettings } from '../../model/member.js';
import { stalePlan } from '../../model/operation.js';
import type { UploadSeat } from '../../model/permit.js';
import type { Host } from '../../model/resources.js';
import type { Artifacts } from '../../model/spec/etcd-build.js';
import { readFromHost, readFromWorker, type LentFile } from '../hosts/lend.js';
import { journalOf } from '../planner/activities.js';
import { lastLines } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';
import type { Call } from '../temporal/durable.js';
import { configurationOf } from './configuration.js';
import { checkDroppedSettings } from './dropped-settings.js';
import { obtainRelease } from './releases.js';

/** A release, or for a cluster with no `version`, the programs that one of its members runs. */
export type ProgramSource =
  { release: Release; artifacts?: Artifacts } | { lender: Host; settings: Pick<MemberSettings, 'binary' | 'tools'> };

export interface StageRequest extends Omit<UploadSeat, 'to'> {
  fit: Fit;
  version: string;
  extraArgs: Arguments;
  /** Absent where the host has that version already. */
  source?: ProgramSource;
}

/** etcd reads its flags before it prints its version, and stops at one that it cannot take. */
const TRY_FLAGS = `program=$1; shift
try() { env -i "ETCD_UNSUPPORTED_ARCH=$ARCH" "$program" "$@" --version 2>&1; }
ARCH=$1; shift
said=$(try) || { echo "$said" >&2; exit 1; }
echo "$said" | grep '^etcd Version:'
for flag; do said=$(try "$flag") || echo "refused \${flag%%=*} $(echo "$said" | head -n 1)"; done`;

async function readersOf(
  pool: SshPool,
  source: ProgramSource,
  signal: AbortSignal,
): Promise<[string, () => Promise<LentFile>][]> {
  if ('lender' in source) {
    const { binary, tools } = source.settings;
    const beside = tools.filter(({ path }) => folderOf(path) === folderOf(binary));
    const programs = [{ program: 'etcd', path: binary }, ...beside];
    return programs.map(({ program, path }) => [program, () => readFromHost(pool.shell(source.lender), path, signal)]);
  }
  const { release, folder, programs } = await obtainRelease({ ...source.release, artifacts: source.artifacts }, signal);
  if (release.sha256 !== source.release.sha256) {
    throw new RefloatError(stalePlan(`${release.source} has changed`));
  }
  return Object.keys(programs).map((program) => [program, () => readFromWorker(join(folder, program))]);
}

/** Has the program itself judge the flags that it would get: the spec's, and those of a unit that stays. */
async function tryProgram(
  pool: SshPool,
  { host, fit, version, extraArgs }: StageRequest,
  program: string,
): Promise<void> {
  const shell = pool.shell(host);
  const own = fit.blueprint ? undefined : await configurationOf(shell, host);
  const flags = [...(own?.flags ?? []), ...Object.entries(extraArgs)].map(([flag, value]) => `--${flag}=${value}`);
  const { code, stdout, stderr } = await shell.run(TRY_FLAGS, { args: [program, fit.arch, ...flags] });
  const runs = /^etcd Version: (\S+)/.exec(stdout)?.[1];
  if (code !== 0 || runs !== version) {
    throw new RefloatError({
      code: 'ARTIFACT_UNUSABLE',
      host: fit.host,
      message: `The etcd program that was to be ${version} ${runs ? `is ${runs}` : 'does not run there'}.`,
      remedy: `Use etcd's release for linux-${fit.arch}, and a folder that allows programs to run (etcd.binary).`,
      log: lastLines(stderr),
    });
  }
  refuseIfAny(
    [...stdout.matchAll(/^refused --(\S+) (.*)$/gm)].map(([, flag = '', said = '']): Finding => {
      const isExtra = Object.hasOwn(extraArgs, flag);
      return {
        code: 'ARGUMENT_REFUSED',
        host: fit.host,
        message: `etcd ${version} does not take --${flag}${isExtra ? `: ${said.replace(/\.$/, '')}` : ', which this member is given'}.`,
        remedy: isExtra ? 'Correct it in spec.extraArgs.' : "Take it out of the member's unit first.",
      };
    }),
  );
  if (own === undefined || program === fit.binary) return;
  refuseIfAny(await checkDroppedSettings(shell, own, { version, arch: fit.arch, old: fit.binary, next: program }));
}

/** Puts programs beside those that they will replace, and tries them. No member notices. */
export async function stagePrograms(pool: SshPool, request: StageRequest, { signal, onProgress }: Call): Promise<void> {
  const { source, number, fit } = request;
  const staged = stagedPrograms(request);
  let bytes = 0;
  for (const [program, read] of source ? await readersOf(pool, source, signal) : []) {
    const file = await read();
    await journalOf(pool, request, signal).upload(number, `${staged}/${program}`, file.bytes, '700', file.content);
    onProgress({ bytes: (bytes += file.bytes) });
  }
  await tryProgram(pool, request, source ? `${staged}/etcd` : fit.binary);
}
