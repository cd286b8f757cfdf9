// `refloat hardware import` of 10,000 rows against 1,000, each with a BMC password. No host is needed.
import assert from 'node:assert/strict';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { refloat, scratchDir } from '../lab/index.js';
import { interleave, row } from './sampling.js';
import { timed } from './trial.js';

const COUNTS = [1000, 10_000];
const HEADER = 'hostname,bmc_ip,bmc_username,bmc_password,mac,ip_address,netmask,gateway,nameservers,labels,disk';

function machine(_, number) {
  const [place, mac] = [`${number >> 8}.${number & 255}`, `5254.0000.${number.toString(16).padStart(4, '0')}`];
  const network = `10.8.${place},255.255.0.0,10.8.255.254,10.8.255.53`;
  return `host-${number},10.9.${place},root,secret-${number},${mac},${network},type=worker|rack=r${number >> 5},/dev/sda`;
}

async function timeImport({ count }) {
  const cwd = scratchDir();
  await writeFile(join(cwd, 'list.csv'), [HEADER, ...Array.from({ length: count }, machine)].join('\n'));
  const { seconds, result } = await timed(() =>
    refloat(['hardware', 'import', 'list.csv'], { cwd, env: { HOME: cwd } }),
  );
  assert.equal(result.stdout.match(/^kind: Host$/gm)?.length, count, result.stderr);
  assert.equal((await readdir(join(cwd, 'bmc-passwords'))).filter((name) => name.startsWith('host-')).length, count);
  return { seconds };
}

export async function measure({ runs }) {
  const contenders = COUNTS.map((count) => ({ name: `${count}`, count }));
  const samples = await interleave(contenders, runs, timeImport);
  const [few, many] = COUNTS.map((count) => samples[count].seconds);
  return [row('Importing 10,000 machines', 's', many, '1,000', few, 12)];
}
