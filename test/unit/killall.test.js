import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { instructionScript } from '../../src/activities/planner/instruction-script.js';
import { scripted } from '../../src/distributions/host/scripted.js';
import { run, scratchDir } from '../lab/index.js';

describe("the distribution's killall script", () => {
  let dir;
  beforeEach(() => (dir = scratchDir()));

  /** Gives what the script noted down. Its helpers only take notes, under the names that upstream's have had. */
  async function notesOf(lines, interpreter = '/bin/sh') {
    const [KILLALL, notes] = [join(dir, 'a killall.sh'), join(dir, 'notes')];
    const helpers = ['note', 'do_unmount', 'do_unmount_and_remove'].map(
      (name) => `${name}() { echo "$1" >>${notes}; }`,
    );
    const text = [`#!${interpreter}`, ...helpers, ...lines, ''].join('\n');
    writeFileSync(KILLALL, text, { mode: 0o755 });
    const env = { KILLALL, DIR_VARIABLE: 'RKE2_DATA_DIR', RANCHER_DIR: '/srv/data' };
    await run('sh', ['-c', instructionScript(scripted('kill', ['rancher/killall'], ['run_killall'], env))]);
    assert.equal(readFileSync(KILLALL, 'utf8'), text);
    return readFileSync(notes, 'utf8').trimEnd().split('\n');
  }

  for (const line of [
    "do_unmount '/var/lib/rancher/rke2'",
    "do_unmount_and_remove '/var/lib/rancher/k3s'",
    'do_unmount_and_remove "${RKE2_DATA_DIR}"',
  ]) {
    it(`leaves the data's disks mounted though it says ${line}`, async () => {
      const lines = ["do_unmount '/run/k3s'", line, "do_unmount_and_remove '/var/lib/kubelet/pods'"];
      assert.deepEqual(await notesOf(lines), ['/run/k3s', '/var/lib/kubelet/pods']);
    });
  }

  it('does not empty a volume that could not be unmounted', async () => {
    const volume = join(dir, 'volume');
    mkdirSync(join(volume, 'precious'), { recursive: true });
    const lines = [`BUSY=${volume}`, 'if true; then', '    rm -rf --one-file-system $BUSY', 'fi', 'note done'];
    assert.deepEqual(await notesOf(lines), ['done']);
    assert.ok(existsSync(join(volume, 'precious')));
  });

  for (const [age, line] of Object.entries({ old: 'do_unmount /var/lib/rancher/k3s', new: ':' })) {
    it(`has its name, its shell, the data folder and no input when it is ${age}`, async () => {
      const lines = [line, 'note "$(cat)${0##*/}"', 'note "${BASH_VERSION:+bash}"', 'note "$RKE2_DATA_DIR"', 'exit 1'];
      assert.deepEqual(await notesOf(lines, '/usr/bin/env bash'), ['a killall.sh', 'bash', '/srv/data']);
    });
  }
});
