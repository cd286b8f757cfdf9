// Drills, and a look at what they leave that does not go through Refloat.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expectExit } from './cluster.js';

export const drill = (lab, code, ...args) => expectExit(lab, code, 'snapshot', 'drill', ...args);

export function drillRecord(lab, name) {
  const path = join(lab.store, 'main', `${name}.drill`);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

/** The processes that work in a drill's folder under `dir`. */
export function scratchProcesses(dir) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const folder = readlinkSync(`/proc/${pid}/cwd`);
      if (!folder.startsWith(`${dir}/`) || !folder.includes('/drills/etcd-')) return [];
      return { pid: Number(pid), folder, name: readFileSync(`/proc/${pid}/comm`, 'utf8').trim() };
    } catch {
      return [];
    }
  });
}

export function assertNoScratch(lab) {
  const scratch = join(lab.env.REFLOAT_HOME, 'scratch');
  assert.deepEqual(scratchProcesses(lab.dir), []);
  assert.deepEqual(existsSync(scratch) ? readdirSync(scratch) : [], []);
  for (const { stateDir } of lab.hosts) assert.ok(!existsSync(join(stateDir, 'drills')), `${stateDir}/drills is left`);
}

export function withBitFlipped(bytes, at = bytes.length >> 1) {
  const damaged = Buffer.from(bytes);
  damaged[at] ^= 1;
  return damaged;
}
