// Three members go from 3.4 to 3.5 through one spare, under a writer: by Refloat, and by the same moves in a script.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { archiveOf } from '../lab/artifacts.js';
import { run } from '../lab/index.js';
import { writeSshConfig } from '../lab/ssh.js';
import { assertWhole, create, startBlankLab } from '../support/built.js';
import { expectExit } from '../support/cluster.js';
import { startWriter } from '../support/steady-writer.js';
import { interleave, row } from './sampling.js';
import { timed } from './trial.js';

const SCRIPT = fileURLToPath(new URL('roll-by-script.sh', import.meta.url));
const DATA_BYTES = 100 * 1024 * 1024;
const ELECTION_TIMEOUT_MS = 1000;

function byRefloat(lab) {
  lab.describe({ version: lab.newer });
  return expectExit(lab, 0, 'apply', '--yes');
}

function byScript(lab) {
  const config = writeSshConfig(lab, ['ControlMaster auto', `ControlPath "${lab.dir}/ssh-%h"`, 'ControlPersist 60']);
  const env = { ...lab.env, ...lab.etcdctlEnv, PATH: `${lab.etcdTools.dir}:${lab.env.PATH}` };
  const hosts = lab.hosts.map(({ name, address }) => `${name}=${address}`);
  return run(SCRIPT, [config, join(lab.artifacts, archiveOf(lab.newer)), ...hosts], { env, cwd: lab.dir });
}

const CONTENDERS = [
  { name: 'refloat', hosts: 4, roll: byRefloat },
  { name: 'script', hosts: 4, roll: byScript },
  { name: 'in place', hosts: 3, roll: byRefloat },
];

/** `finish` throws if an acknowledged write is lost. */
async function trial({ hosts, roll }) {
  const lab = await startBlankLab({ hosts });
  let writer;
  try {
    await create(lab, { version: lab.older, replicas: 3 });
    await lab.fill(DATA_BYTES);
    await run('sync', []);
    writer = await startWriter(lab);
    const { seconds } = await timed(() => roll(lab));
    const { longestStallMs, writes } = await writer.finish();
    await assertWhole(lab, 3, lab.newer);
    return { seconds, longestStallMs, writes };
  } finally {
    await writer?.stop();
    await lab.down();
  }
}

export async function measure({ runs }) {
  const { refloat, script, 'in place': inPlace } = await interleave(CONTENDERS, runs, trial);
  const half = ['half the election timeout', [ELECTION_TIMEOUT_MS / 2], 1];
  return [
    row('Rollout through a spare', 's', refloat.seconds, 'the same as a script', script.seconds, 1.25),
    row('Longest stall, through a spare', 'ms', refloat.longestStallMs, ...half),
    row('Longest stall, through a spare', 'ms', refloat.longestStallMs, 'the script', script.longestStallMs),
    row('Longest stall, in place', 'ms', inPlace.longestStallMs, ...half),
  ];
}
