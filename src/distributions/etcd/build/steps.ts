import { builtSettingsOf, type Blueprint, type Fit, type Setup } from '../../../model/build/setup.js';
import type { Instruction } from '../../../model/instruction.js';
import type { Member } from '../../../model/survey.js';
import { fileSetEnv, type FileSet } from '../../host/files.js';
import { factsIn, scripted, unitEnv } from '../../host/scripted.js';
import { folderOf } from '../../host/values.js';
import { memberEnv } from '../member-env.js';
import { builtFiles, PKI, pkiFolder } from './files.js';

const SCRIPTS = ['host/hold', 'host/files', 'etcd/common', 'etcd/service', 'etcd/data', 'etcd/provision'];
const RELEASE_ARCH: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

/** One operation's work on one host. */
export interface Work {
  operation: string;
  stateDir: string;
  fit: Fit;
}

export const settingsSet = ({ stateDir, operation }: Work): FileSet => ({ stateDir, operation, name: 'settings' });

/** Beside the programs that they replace, so that a rename moves them in, and no `noexec` keeps them from running. */
export const stagedPrograms = ({ fit, operation }: Pick<Work, 'fit' | 'operation'>): string =>
  `${folderOf(fit.binary)}/.refloat-${operation}`;

function step(name: string, args: string[], work: Work, env: Record<string, string>): Instruction {
  const programs = {
    BINARY: work.fit.binary,
    STAGED: stagedPrograms(work),
    OLD_PROGRAMS: `${work.stateDir}/files/${work.operation}/programs`,
  };
  return scripted(name, SCRIPTS, args, { ...env, ...programs, ...fileSetEnv(settingsSet(work)) });
}

function blueprintEnv({ unit, user, dataDir, walDir = '' }: Blueprint, { stateDir }: Work): Record<string, string> {
  return { ...unitEnv(unit, stateDir), OWNER: user, DATA_DIR: dataDir, WAL_DIR: walDir };
}

const boundUnits = ({ facts }: Member): string[] => facts.boundUnits.map(({ unit }) => unit);

export const provisioning = {
  install: (work: Work, blueprint: Blueprint): Instruction =>
    step('install etcd', ['install_member', pkiFolder(blueprint.folder)], work, blueprintEnv(blueprint, work)),

  /** For a member that has never started. */
  uninstall: (work: Work, blueprint: Blueprint): Instruction =>
    step("take etcd's settings away again", ['uninstall_member'], work, blueprintEnv(blueprint, work)),

  /** For a stopped etcd that keeps its own settings. */
  refresh: (work: Work, member: Member): Instruction =>
    step('bring its programs and arguments up to date', ['refresh'], work, memberEnv(member)),

  startJoining: (work: Work, member: Member): Instruction =>
    step('start etcd', ['start_enabled'], work, memberEnv(member)),

  update: (work: Work, member: Member): Instruction =>
    step('restart etcd on the new settings', ['update', ...boundUnits(member)], work, memberEnv(member)),

  putBack: (work: Work, member: Member): Instruction =>
    step('restart etcd as it was before', ['revert', ...boundUnits(member)], work, memberEnv(member)),

  discard: (work: Work): Instruction =>
    step('remove the uploads', ['discard_uploads'], work, unitEnv(undefined, work.stateDir)),
};

export const founding = {
  /** `token` gives the cluster an id of its own, so that no member of an earlier one can join it. */
  start: (member: Member, token: string): Instruction =>
    scripted('start etcd, as a new cluster', SCRIPTS, ['found', token], memberEnv(member)),

  end: (member: Member): Instruction =>
    scripted('keep it from ever founding another', SCRIPTS, ['end_founding'], memberEnv(member)),
};

/**
 * Stops a member for good, and sets its data aside under `slot`. What Refloat wrote for it is set aside too, and an
 * adopted one is left held. The CA's key leaves the host, unless the cluster ends with it.
 */
export function retirement(member: Member, slot: string, { keepsCaKey = false } = {}): Instruction {
  const { settings, stateDir } = member;
  const written = builtSettingsOf(settings);
  const unit = settings.service.kind === 'systemd' ? settings.service.unit : undefined;
  const files = written && unit ? builtFiles(unit, folderOf(written)) : [];
  const dropped = written && !keepsCaKey ? `${pkiFolder(folderOf(written))}/${PKI.caKey}` : '';
  const env = { ...memberEnv(member, slot), RETIRED: `${stateDir}/files/${slot}/retired`, DROPPED: dropped };
  return scripted('stop etcd, and set its data aside', SCRIPTS, ['retire', ...files], env);
}

export function inspection(
  address: string,
  { dataDir, walDir = '' }: Pick<Blueprint, 'dataDir' | 'walDir'>,
): Instruction {
  const env = { DATA_DIR: dataDir, WAL_DIR: walDir };
  return scripted('inspect', ['etcd/common', 'etcd/survey', 'etcd/inspect'], ['inspect', address], env);
}

export function parseInspection(output: string, dataDir: string, now: number): Omit<Setup, 'host'> {
  const { all, text, has } = factsIn(output);
  const words = (name: string): string[] => all(name).flatMap((line) => line.match(/\S+/g) ?? []);
  return {
    arch: RELEASE_ARCH[text('arch')] ?? text('arch'),
    isRoot: text('uid') === '0',
    hasSystemd: has('systemd'),
    clockLag: now - Number(text('clock')) * 1000,
    addresses: [...new Set([...words('routeSource'), ...words('addresses')])],
    hasDefaultRoute: words('routeSource').length > 0,
    resolved: [...new Set(words('resolved'))],
    busyPorts: words('busyPorts').map((port) => parseInt(port, 16)),
    folder: { path: dataDir, hasData: has('data'), freeBytes: Number(text('freeKib')) * 1024 },
  };
}
