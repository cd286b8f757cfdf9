import { usableTools } from '../../model/checks/tools.js';
import type { Instruction } from '../../model/instruction.js';
import type { MemberSettings } from '../../model/member.js';
import type { DataSizes, HostFacts, Leftover } from '../../model/survey.js';
import { factsIn } from '../host/scripted.js';
import { etcdStep, settingsEnv } from './member-env.js';

/** `readDatabase` also reads a stopped member's revision, which takes seconds per GiB. */
export function surveyInstruction(settings: MemberSettings, stateDir: string, readDatabase: boolean): Instruction {
  const tool = readDatabase ? usableTools(settings.tools, settings.version)[0]?.path : undefined;
  return etcdStep('survey', 'survey', ['survey', tool ?? ''], settingsEnv(settings, stateDir));
}

const bytes = (kib: string | undefined): number => Number(kib) * 1024;

function sizesIn(line: string): DataSizes {
  const [all, database] = line.split(' ');
  return { bytes: bytes(all), dbBytes: bytes(database) };
}

export function parseSurvey(output: string): HostFacts {
  const { all, text, has } = factsIn(output);

  return {
    arch: text('arch'),
    machineId: text('machineId'),
    clock: Number(text('clock')) * 1000,
    busyPorts: (text('busyPorts').match(/[0-9A-F]+/g) ?? []).map((port) => parseInt(port, 16)),
    dataDir: text('dataDir'),
    dataWork: text('dataWork'),
    freeBytes: bytes(text('freeKib')),
    stateFreeBytes: bytes(text('stateFreeKib')),
    wal: has('walDir')
      ? { dir: text('walDir'), work: text('walWork'), freeBytes: bytes(text('walFreeKib')) }
      : undefined,
    data: has('data') ? sizesIn(text('data')) : undefined,
    // Not JSON.parse, which would round it.
    diskRevision: /"revision":(\d+)/.exec(text('databaseStatus'))?.[1],
    setAside: all('setAside').map((line) => {
      const [, , usable, ...name] = line.split(' ');
      return { operation: name.join(' '), ...sizesIn(line), usable: usable === 'yes' };
    }),
    leftovers: all('leftover').map((line) => {
      const [kib, mark, ...name] = line.split(' ');
      return { operation: name.join(' '), bytes: bytes(kib), mark: mark as Leftover['mark'] };
    }),
    held: has('held'),
    databaseInUse: has('inUse'),
    unitRunning: has('unitRunning'),
    startsAtBoot: !['disabled', 'enabled-runtime'].includes(text('unitFileState')),
    boundUnits: all('boundUnit').map((line) => {
      const [unit = '', program = ''] = line.split(' ');
      return { unit, program };
    }),
    otherManagers: all('otherManager'),
    missingUtilities: all('missingUtility'),
    unwritable: [...new Set(all('unwritable'))],
    unmovable: all('unmovable'),
  };
}
