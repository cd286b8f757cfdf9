// Stops or fails a host's journal steps at exact points, and counts how often each really ran.
import { readFileSync } from 'node:fs';
import { quote } from 'shlex';
import { until } from '../lab/index.js';

const SHIM = readFileSync(new URL('step-trap.sh', import.meta.url), 'utf8');

export const slugOf = (step) =>
  step
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    .join('-');

const binOf = (host) => (host.reboot ? '/usr/local/sbin' : host.bin);
const folderOf = (host) => quote(`${binOf(host)}/step-traps`);
const fileOf = (host, when, step) => `${folderOf(host)}/${when}.${slugOf(step)}`;

/** Installs the shim, disarmed and with an empty log. */
export function resetTraps(lab) {
  const running = lab.hosts.filter((host) => host.isOn?.() ?? true);
  return Promise.all(
    running.map((host) => {
      const shim = quote(`${binOf(host)}/sh`);
      const script = `rm -rf ${folderOf(host)} && mkdir ${folderOf(host)} && : >${folderOf(host)}/runs
        [ -e ${shim} ] || { cat >${shim} && chmod 755 ${shim}; }`;
      return host.sh(script, { input: SHIM });
    }),
  );
}

/** Makes the step wait once, `before` or `after` it acts. */
export async function stopAt(host, when, step) {
  const file = fileOf(host, when, step);
  await host.sh(`echo wait >${file}`);
  return {
    reached: () => until(() => host.sh(`test -e ${file}.sprung && echo yes`), { timeout: 90_000, what: `"${step}"` }),
    release: () => host.sh(`rm -f ${file}.sprung`),
  };
}

/** Makes the step fail every time, `before` or `after` it acts. */
export const failAt = (host, when, step) => host.sh(`echo fail >${fileOf(host, when, step)}`);

/** The journal entries that ran on a host, in order, as `OPERATION NUMBER-STEP`. */
export const entriesRun = async (host) => (await host.sh(`cat ${folderOf(host)}/runs`)).split('\n').filter(Boolean);

/** The steps that ran on a host, in order, as `{operation, step}`. */
export async function stepsRun(host) {
  return (await entriesRun(host)).map((line) => {
    const [, operation, step] = /^(\S+) \d+-(.*)$/.exec(line);
    return { operation, step };
  });
}
