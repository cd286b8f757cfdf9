import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { instructionScript } from '../../../src/activities/planner/instruction-script.js';
import { hardwareSurvey, parseHardware } from '../../../src/distributions/host/hardware.js';
import { run } from '../../lab/run.js';
import { hostNamed } from '../../support/hardware.js';

const SYS = {
  'block/vda/size': '1',
  'block/nvme0n1/size': '1',
  'block/loop0/size': '1',
  'class/block/vda/size': '1',
  'class/block/nvme0n1/size': '1',
  'class/block/nvme0n1p1/partition': '1',
  'class/net/lo/address': '00:00:00:00:00:00',
  'class/net/bond0/address': '0a:00:00:00:00:01',
  'class/net/eth1/address': '0a:00:00:00:00:01',
  'class/net/eth1/bonding_slave/perm_hwaddr': '0a:00:00:00:00:02',
  'fs/cgroup/cgroup.controllers': 'cpu memory',
};

describe('the script that describes a machine', () => {
  let root;
  before(() => {
    root = realpathSync(mkdtempSync(join(tmpdir(), 'refloat-hardware-')));
    for (const [path, text] of Object.entries(SYS)) {
      mkdirSync(dirname(join(root, 'sys', path)), { recursive: true });
      writeFileSync(join(root, 'sys', path), `${text}\n`);
    }
  });
  after(() => rmSync(root, { recursive: true }));

  /** On this machine, with the devices above. */
  async function describeWith(spec, more) {
    const look = { host: hostNamed('h1', spec), folder: join(root, 'not $(there)/yet'), timeSyncs: false, ...more };
    const input = instructionScript(hardwareSurvey(look)).replaceAll(/(?<=[ ="])\/sys\//g, `${root}/sys/`);
    const sent = Date.now();
    return parseHardware(await run('sh', [], { input }), look, sent, Date.now());
  }

  it('reads its size, its clock, and the MACs that a bond hides', async () => {
    const facts = await describeWith({});
    assert.ok(facts.cpus >= 1 && facts.cpus <= cpus().length && facts.space.freeBytes > 0);
    assert.equal(facts.memoryBytes, totalmem());
    assert.ok(facts.clockAhead.least <= 0 && facts.clockAhead.most >= 0);
    assert.deepEqual(facts.macs, ['0a:00:00:00:00:01', '0a:00:00:00:00:02']);
    assert.deepEqual(
      [facts.disks, facts.cgroups],
      [['nvme0n1', 'vda'], { version: 2, controllers: ['cpu', 'memory'] }],
    );
  });

  it('tells disks from partitions and from what is not there, also through a link', async () => {
    symlinkSync('/dev/nvme0n1', join(root, 'by-id'));
    const disks = [
      '/dev/vda',
      '/dev/nvme0n1',
      join(root, 'by-id'),
      '/dev/nvme0n1p1',
      '/dev/sdb',
      '/dev/disk/by-id/none',
    ];
    const found = await Promise.all(disks.map(async (disk) => (await describeWith({ disk })).namedDisk));
    assert.deepEqual(found, ['disk', 'disk', 'disk', 'partition', 'missing', 'missing']);
  });

  it('times syncs where the data will go, and leaves no file', async () => {
    const before = readdirSync(root);
    const { fdatasync } = await describeWith({}, { timeSyncs: true });
    assert.ok(fdatasync.samples > 0 && fdatasync.p99Ms > 0, JSON.stringify(fdatasync));
    assert.deepEqual(readdirSync(root), before);
  });

  it('says why it could not time them', async () => {
    assert.match((await describeWith({}, { timeSyncs: true, folder: '/proc/etcd' })).fdatasync.fault, /mktemp/);
  });
});
