// What the hosts' own journals say of an operation. Lab hosts share one clock, so their times can be compared.
import assert from 'node:assert/strict';
import { slugOf } from './step-traps.js';

/** Every step on these hosts, as `{host, step, began, ended}`, in the order in which they began. */
export async function journalsOf(hosts, operation) {
  const read = async (host) => {
    const text = await host.sh(`cd ${host.stateDir}/journal/${operation} &&
      for script in [0-9]*.sh; do echo "$script $(stat -c %.9Y "$script" "\${script%.sh}.state" | tr '\\n' ' ')"; done`);
    return text
      .trim()
      .split('\n')
      .map((line) => {
        const [file, began, ended] = line.split(' ');
        return { host: host.name, step: file.replace(/^\d+-|\.sh$/g, ''), began: Number(began), ended: Number(ended) };
      });
  };
  return (await Promise.all(hosts.map(read))).flat().sort((a, b) => a.began - b.began);
}

/** Each wave is `[step, hosts]`. It ran on exactly those hosts, and had ended on all before the next began on any. */
export function assertWaves(entries, waves) {
  const left = [...entries];
  let earlier = [];
  for (const [step, hosts] of waves) {
    const wave = left.splice(0, hosts.length);
    assert.deepEqual(
      wave.map((entry) => `${entry.host} ${entry.step}`).sort(),
      hosts.map(({ name }) => `${name} ${slugOf(step)}`).sort(),
    );
    for (const { host, began } of wave) {
      assert.ok(
        earlier.every(({ ended }) => ended <= began),
        `"${step}" on ${host} did not wait for the wave before`,
      );
    }
    earlier = wave;
  }
  return left;
}
