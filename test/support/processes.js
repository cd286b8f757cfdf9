// Refloat's own background processes in a lab, or in anything else that has `env.REFLOAT_HOME`.
import { commandLine, processTrees, readProc } from '../lab/processes.js';

function findPid({ env }, pattern) {
  const isInHome = (pid) => readProc(pid, 'environ').split('\0').includes(`REFLOAT_HOME=${env.REFLOAT_HOME}`);
  const isWanted = ({ pid }) => pattern.test(commandLine(pid)) && isInHome(pid);
  const pids = processTrees(isWanted)
    .filter(isWanted)
    .map(({ pid }) => pid);
  return pids.length > 0 ? Math.max(...pids) : undefined;
}

/** Each gives `undefined` when there is no such process, and the newest when there are several. */
export const runnerPid = (lab) => findPid(lab, /starter\/runner\/main\.js /);
export const temporalPid = (lab) => findPid(lab, /temporal server start-dev /);
export const keeperPid = (lab) => findPid(lab, /starter\/temporal\/keeper\.js /);
