// Each contender saves a snapshot into the lab's store, and restores the one it saved.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '../lab/index.js';
import { writeSshConfig } from '../lab/ssh.js';
import { runnerPeakMemory } from './memory.js';

const SCRIPT = fileURLToPath(new URL('by-script.sh', import.meta.url));

export function refloatContender(lab) {
  async function refloat(...args) {
    const { child, done } = lab.spawnRefloat(...args);
    const memory = runnerPeakMemory(child.pid);
    const { code, stderr } = await done;
    if (code !== 0) throw new Error(`refloat ${args.join(' ')} ended with ${code}:\n${stderr}`);
    return { memory };
  }
  return {
    name: 'refloat',
    save: () => refloat('snapshot', 'save'),
    restore: () => refloat('restore', '--snapshot', 'latest', '--yes'),
  };
}

/** `order` is a job of by-script.sh. Like Refloat, the scripts keep their connections open between steps. */
export function scriptContender(lab, order, memberScript = 'member.sh') {
  const config = writeSshConfig(lab, ['ControlMaster auto', `ControlPath "${lab.dir}/ssh-%h"`, 'ControlPersist 60']);
  const args = [memberScript, config, join(lab.store, 'snapshot.db'), ...lab.hosts.map(({ name }) => name)];
  async function script(job) {
    await mkdir(lab.store, { recursive: true });
    await run(SCRIPT, [job, ...args], { env: lab.env });
    return {};
  }
  return { name: order, save: () => script('save'), restore: () => script(order) };
}
