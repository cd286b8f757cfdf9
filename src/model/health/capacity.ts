import { corruptAlarm, RAISE_QUOTA } from '../defrag.js';
import type { Finding } from '../errors.js';
import type { Member } from '../survey.js';
import { formatBytes } from '../units.js';

const NEAR_QUOTA = 0.8;

export function isNearQuota({ status, settings }: Member): boolean {
  return status !== undefined && status.dbBytes >= NEAR_QUOTA * settings.quotaBytes;
}

/** An alarm is the whole cluster's, whichever member raised it. */
export function checkAlarms(members: Member[]): Finding[] {
  return [...new Set(members.flatMap(({ status }) => status?.alarms ?? []))].map((alarm): Finding => {
    if (alarm === 'CORRUPT') return corruptAlarm();
    if (alarm !== 'NOSPACE')
      return { code: 'ALARM_OTHER', message: `etcd has the alarm ${alarm}.`, remedy: 'Read its log.' };
    return {
      code: 'ALARM_NOSPACE',
      message: 'etcd has the alarm NOSPACE, and refuses writes.',
      remedy: 'Run `refloat defrag`.',
    };
  });
}

export function checkQuota(member: Member): Finding[] {
  const { host, status, settings } = member;
  if (!status || !isNearQuota(member) || status.alarms.includes('NOSPACE')) return [];
  const isMostlyUnused = status.dbBytesInUse < NEAR_QUOTA * settings.quotaBytes;
  return [
    {
      code: 'QUOTA_NEAR',
      host,
      message: `The database on ${host} takes ${formatBytes(status.dbBytes)} of its quota of ${formatBytes(settings.quotaBytes)}.`,
      remedy: isMostlyUnused
        ? `Run \`refloat defrag\`, which leaves about ${formatBytes(status.dbBytesInUse)}.`
        : `Run \`refloat defrag --compact\`, which drops the history of the keys. If that is not enough: ${RAISE_QUOTA}`,
    },
  ];
}
