import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { quote } from 'shlex';
import { run, scratchDir, startLoopbackLab, tools } from '../lab/index.js';
import { start } from '../lab/run.js';
import { checkout } from '../lab/tools.js';
import { assertRestoresWith, makeRepository } from '../support/installed.js';
import { blocksIn, readPage } from '../support/manual.js';
import { makeOperator, whenUp } from '../support/operator.js';

/**
 * Does what npm does with a git URL, but links packages where it would download them: clones, packs, which builds, and
 * unpacks where only the declared packages can be imported. test/e2e/install.test.js has npm do it all.
 */
async function installPackage() {
  const [clone, project] = [scratchDir(), scratchDir()];
  await run('git', ['clone', '--quiet', `file://${await makeRepository()}`, clone]);
  symlinkSync(join(checkout, 'node_modules'), join(clone, 'node_modules'));
  const packed = await run('npm', ['pack', '--silent'], { cwd: clone });
  const root = join(project, 'node_modules/refloat');
  mkdirSync(root, { recursive: true });
  await run('tar', ['-xzf', join(clone, packed.trim()), '--strip-components=1'], { cwd: root });
  const { bin, dependencies } = JSON.parse(readFileSync(join(root, 'package.json')));
  for (const name of Object.keys(dependencies)) {
    mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
    symlinkSync(join(checkout, 'node_modules', name), join(project, 'node_modules', name));
  }
  return { project, root, program: join(root, bin.refloat), dependencies };
}

const CONSUMER = `
import type { Client } from '@temporalio/client';
import { RefloatClient, type Report } from 'refloat';

export async function restore(temporal: Client): Promise<Report> {
  const refloat = new RefloatClient(temporal);
  // @ts-expect-error: only a restore takes a snapshot
  await refloat.start('start', { documents: [], options: { snapshot: 'latest' } });
  return (await refloat.start('restore', { documents: [], options: { snapshot: 'latest' } })).report();
}`;

/** A release laid out as its makers' are. Its `temporal` hands over to the real one, which is slow to compress. */
async function makeRelease() {
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'temporal'), `#!/bin/sh\nexec ${quote(tools.temporal)} "$@"\n`, { mode: 0o755 });
  await run('tar', ['-czf', 'archive', 'temporal'], { cwd });
  const { version } = JSON.parse(readFileSync(join(checkout, 'temporal/embedded.json'))).release;
  const name = `temporal_cli_${version}_linux_${process.arch.replace('x64', 'amd64')}.tar.gz`;
  const archive = readFileSync(join(cwd, 'archive'));
  const checksums = `${createHash('sha256').update(archive).digest('hex')}  ${name}\n`;
  return {
    [`/good/v${version}/${name}`]: archive,
    [`/good/v${version}/checksums.txt`]: checksums,
    [`/corrupt/v${version}/${name}`]: archive.subarray(1),
    [`/corrupt/v${version}/checksums.txt`]: checksums,
  };
}

describe('the package, packed from a git clone', function () {
  this.timeout(240_000);
  let installed, mirror, operator;
  before(async () => {
    installed = await installPackage();
    const files = await makeRelease();
    mirror = createServer(({ url }, response) => (files[url] ? response.end(files[url]) : response.destroy()));
    await once(mirror.listen(0, '127.0.0.1'), 'listening');
  });
  after(() => mirror?.close());
  beforeEach(async () => {
    const PATH = scratchDir();
    symlinkSync(process.execPath, join(PATH, 'node'));
    for (const name of ['tar', 'gzip'])
      symlinkSync((await run('sh', ['-c', `command -v ${name}`])).trim(), join(PATH, name));
    operator = makeOperator({ PATH });
  });
  afterEach(() => operator.down());

  function startWithMirror(folder, ...args) {
    const REFLOAT_TEMPORAL_MIRROR = `http://127.0.0.1:${mirror.address().port}/${folder}`;
    return start(installed.program, args, { cwd: operator.dir, env: { ...operator.env, REFLOAT_TEMPORAL_MIRROR } });
  }

  it('declares every package that its code imports', () => {
    const dist = join(installed.root, 'dist');
    const imported = readdirSync(dist, { recursive: true })
      .filter((path) => path.endsWith('.js') && !path.includes('bundle'))
      .flatMap((path) => [
        ...readFileSync(join(dist, path), 'utf8').matchAll(
          /(?:^import .*from |^import |import\(|^\} from )"((?:@[\w-]+\/)?\w[\w.-]*)[/"]/gm,
        ),
      ])
      .map(([, name]) => name);
    assert.ok(imported.includes('commander'));
    assert.deepEqual(
      imported.filter((name) => !(name in installed.dependencies)),
      [],
    );
  });

  it('restores a cluster', async () => {
    const lab = await startLoopbackLab({ hosts: 1 });
    await assertRestoresWith(installed.program, lab).finally(() => lab.down());
  });

  it('exports the client, the schemas and the JSON Schema', async () => {
    const script = `
      import { createRequire } from 'node:module';
      import { hostSchema, RefloatClient } from 'refloat';
      const { properties } = createRequire(process.cwd() + '/')('refloat/schema.json');
      console.log(RefloatClient.name, hostSchema.safeParse({}).success, properties.kind.enum[0]);`;
    const said = await run(process.execPath, ['--input-type=module', '--eval', script], { cwd: installed.project });
    assert.equal(said, 'RefloatClient false Host\n');
  });

  it("has types that know each operation's options, and fit the manual's example", async () => {
    writeFileSync(join(installed.project, 'consumer.mts'), CONSUMER);
    writeFileSync(join(installed.project, 'manual.mts'), blocksIn(readPage('docs/client.md'), 'ts')[0]);
    const types = ['--types', 'node', '--typeRoots', join(checkout, 'node_modules/@types')];
    const flags = [
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      ...types,
      'consumer.mts',
      'manual.mts',
    ];
    const { code, stdout } = await start(join(checkout, 'node_modules/.bin/tsc'), flags, { cwd: installed.project })
      .done;
    assert.deepEqual([stdout, code], ['', 0]);
  });

  it('has `doctor` say that Temporal is missing, and download nothing', async () => {
    const { code, stdout } = await startWithMirror('good', 'doctor').done;
    assert.equal(code, 1);
    assert.match(stdout, /^problem +Temporal +TEMPORAL_MISSING$/m);
    assert.deepEqual(readdirSync(operator.env.REFLOAT_HOME), []);
  });

  it('downloads Temporal when there is none, and runs a worker on it', async () => {
    const worker = await whenUp(startWithMirror('good', 'worker', '-o', 'json'));
    assert.equal(worker.taskQueue, 'refloat');
    worker.child.kill('SIGTERM');
    assert.equal((await worker.done).code, 0);
  });

  it('refuses a download that does not match its checksum, and keeps nothing of it', async () => {
    const { code, stderr } = await startWithMirror('corrupt', 'ui').done;
    assert.equal(code, 2);
    assert.match(stderr, /TEMPORAL_DOWNLOAD_CORRUPT/);
    assert.deepEqual(readdirSync(join(operator.env.REFLOAT_HOME, 'tools')), []);
    assert.equal(existsSync(join(operator.env.REFLOAT_HOME, 'temporal/temporal')), false);
  });

  it('says where to put Temporal when it cannot be downloaded', async () => {
    const { code, stderr } = await startWithMirror('offline', 'ui').done;
    assert.equal(code, 2);
    assert.match(stderr, /TEMPORAL_MISSING[^]*unpack `temporal` into .*tools/);
  });
});
