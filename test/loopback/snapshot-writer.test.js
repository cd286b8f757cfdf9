import assert from 'node:assert/strict';
import { join } from 'node:path';
import { inspectSnapshot } from '../../src/activities/snapshots/inspect.js';
import { writeSnapshot } from '../../src/activities/snapshots/snapshot-writer.js';
import { run, tools, until } from '../lab/index.js';
import { claimSubnet, PORTS } from '../lab/loopback/addresses.js';
import { start } from '../lab/run.js';
import { ensureTools } from '../lab/tools.js';
import { makeWorkspace } from '../lab/workspace.js';

describe("a snapshot that Refloat writes of one tenant's keys", () => {
  let workspace, subnet;
  before(async () => {
    await ensureTools();
    [workspace, subnet] = [makeWorkspace(), await claimSubnet()];
  });
  after(() => workspace.remove().finally(subnet.release));

  const valueOf = (index) => Buffer.alloc(index === 7 ? 1_000_000 : 4000, `${index}.`);
  async function* pairs(count) {
    for (let index = 0; index < count; index++) yield { key: Buffer.from(`/keys/${index}`), value: valueOf(index) };
  }

  it('can be empty', async () => {
    const file = join(workspace.dir, 'empty.db');
    await writeSnapshot(file, pairs(0), () => 0n);
    assert.equal((await inspectSnapshot(file)).keyCount, 0);
  });

  it('is restored by etcdutl and served by etcd, through three levels of pages', async () => {
    const { dir, mark: env } = workspace;
    const { etcd, etcdctl, etcdutl } = tools.etcd['3.5'];
    const [file, data] = [join(dir, 'keys.db'), `--data-dir=${join(dir, 'data')}`];
    await writeSnapshot(file, pairs(2000), () => 9000n);
    const { keyCount, revision, hasChecksum } = await inspectSnapshot(file);
    assert.deepEqual([keyCount, revision, hasChecksum], [2000, '9000', true]);

    await run(etcdutl, ['snapshot', 'restore', file, data]);
    const [url, peer] = [PORTS.client, PORTS.peer].map((port) => `http://${subnet.address(0)}:${port}`);
    start(
      etcd,
      [
        data,
        `--listen-client-urls=${url}`,
        `--advertise-client-urls=${url}`,
        `--listen-peer-urls=${peer}`,
        '--election-timeout=500',
      ],
      { env, stdio: 'ignore' },
    );
    const ask = (...args) => run(etcdctl, [`--endpoints=${url}`, ...args]);
    await until(() => ask('put', '/new', 'x'));
    const { count, header } = JSON.parse(await ask('get', '--prefix', '/keys/', '--limit=1', '-w', 'json'));
    assert.deepEqual([count, header.revision], [2000, 9001]);
    for (const index of [7, 1999])
      assert.equal(await ask('get', `/keys/${index}`, '--print-value-only'), `${valueOf(index)}\n`);
  });
});
