import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { locateSnapshot } from '../../src/activities/store/locate.js';
import { verifySnapshot } from '../../src/activities/store/verify.js';
import { connect, fill } from '../lab/etcd-data.js';
import { claimSubnet, PORTS } from '../lab/loopback/addresses.js';
import { run } from '../lab/run.js';
import { ensureTools, tools } from '../lab/tools.js';
import { until } from '../lab/until.js';
import { makeWorkspace, scratchDir } from '../lab/workspace.js';

export const MARKER = 'a value that only a key may show';

let made;

/** The bytes of two snapshots that hold MARKER: a small one, and one of two parts in S3. */
export function markedSnapshots() {
  return (made ??= (async () => {
    await ensureTools();
    const { etcd, etcdctl } = tools.etcd['3.5'];
    const [{ dir, mark, remove }, subnet] = [makeWorkspace(), await claimSubnet()];
    const [clientUrl, peerUrl] = [PORTS.client, PORTS.peer].map((port) => `http://${subnet.address(0)}:${port}`);
    const flags = ['listen-client-urls', 'advertise-client-urls'].map((flag) => `--${flag}=${clientUrl}`);
    const quick = ['--heartbeat-interval=10', '--election-timeout=100'];
    spawn(etcd, [...flags, ...quick, `--listen-peer-urls=${peerUrl}`], { cwd: dir, env: mark, stdio: 'ignore' });
    const ask = (...args) => run(etcdctl, [`--endpoints=${clientUrl}`, ...args], { cwd: dir, env: mark });
    const save = () => ask('snapshot', 'save', 'saved').then(() => readFile(join(dir, 'saved')));
    try {
      await until(() => ask('put', 'marker', MARKER));
      const small = await save();
      const client = await connect({}, { clientUrl });
      await fill(client, 9 * 1024 ** 2).finally(() => client.close());
      return { small, large: await save() };
    } finally {
      await remove();
      subnet.release();
    }
  })());
}

/** The plain bytes of a snapshot, found and checked as a restore would. */
export async function readBack(store, wanted) {
  return readFile((await verifySnapshot(await locateSnapshot(store, wanted), scratchDir())).plainPath);
}

/** Keeps what stores write under REFLOAT_HOME in a folder of the suite's own. */
export function withOwnHome() {
  const usual = process.env.REFLOAT_HOME;
  beforeEach(() => (process.env.REFLOAT_HOME = scratchDir()));
  after(() => (usual === undefined ? delete process.env.REFLOAT_HOME : (process.env.REFLOAT_HOME = usual)));
}
