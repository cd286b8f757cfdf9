import type { Instruction } from '../../model/instruction.js';
import type { MemberSettings } from '../../model/member.js';
import type { Member } from '../../model/survey.js';

type Script = 'service' | 'data' | 'stand-in' | 'survey';

/** What the scripts know of a member before its host has been surveyed. */
export function settingsEnv(settings: MemberSettings, stateDir: string): Record<string, string> {
  const { service } = settings;
  const commands = service.kind === 'commands' ? service : undefined;
  const unit = service.kind === 'systemd' ? service.unit : undefined;
  return {
    STATE_DIR: stateDir,
    DATA_DIR: settings.dataDir,
    WAL_DIR: settings.walDir ?? '',
    OWNER: settings.user ?? '',
    UNIT: unit ?? '',
    // Beside the drop-in that tests for it, since at boot the state folder may not be mounted yet.
    HOLD_FILE: unit === undefined ? `${stateDir}/hold` : `/etc/systemd/system/${unit}.d/refloat.hold`,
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

export function scripted(name: string, script: Script, args: string[], env: Record<string, string>): Instruction {
  const scripts = ['common', script].map((file) => `distributions/etcd/scripts/${file}.sh`);
  return { name, command: { scripts }, args, env, resumable: true };
}
