import type { Instruction } from '../../model/instruction.js';
import type { MemberSettings } from '../../model/member.js';
import type { Member } from '../../model/survey.js';
import { scripted, unitEnv } from '../host/scripted.js';

type Script = 'service' | 'data' | 'stand-in' | 'survey';

/** What the scripts know of a member before its host has been surveyed. */
export function settingsEnv(settings: MemberSettings, stateDir: string): Record<string, string> {
  const { service } = settings;
  const commands = service.kind === 'commands' ? service : undefined;
  return {
    ...unitEnv('unit' in service ? service.unit : undefined, stateDir),
    SERVICE: service.kind,
    DATA_DIR: settings.dataDir,
    WAL_DIR: settings.walDir ?? '',
    OWNER: settings.user ?? '',
    START: commands?.start ?? '',
    STOP: commands?.stop ?? '',
    START_LOG: `${stateDir}/start.log`,
    LOG_FILE: commands?.logFile ?? '',
  };
}

export function workFolder({ facts }: Member, operation: string): string {
  return `${facts.dataWork}/${operation}`;
}

export function memberEnv(member: Member, operation?: string): Record<string, string> {
  const { dataDir, wal } = member.facts;
  const env = { ...settingsEnv(member.settings, member.stateDir), DATA_DIR: dataDir, WAL_DIR: wal?.dir ?? '' };
  if (operation === undefined) return env;
  return { ...env, DATA_WORK: workFolder(member, operation), WAL_WORK: wal ? `${wal.work}/${operation}` : '' };
}

export function etcdStep(name: string, script: Script, args: string[], env: Record<string, string>): Instruction {
  return scripted(name, ['host/hold', 'etcd/common', `etcd/${script}`], args, env);
}
