import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { startLoopbackLab } from '../lab/index.js';

describe('refloat init on a host with no systemd', function () {
  this.timeout(120_000);
  let lab, host;

  before(async () => {
    lab = await startLoopbackLab({ hosts: 1 });
    [host] = lab.hosts;
  });
  after(() => lab?.down());

  const login = () => [
    `${host.user}@${host.address}:${host.sshPort}`,
    '-i',
    lab.privateKey,
    '--known-hosts',
    lab.knownHosts,
    '--no-sudo',
  ];
  const init = (...args) => {
    const { start, stop } = host.spec.etcd;
    return lab.refloat('init', ...login(), '--start', start, '--stop', stop, '--etcd-env-file', host.envFile, ...args);
  };
  const read = (name) => readFileSync(join(lab.dir, name), 'utf8');

  it('writes the documents that validate then reads, with paths that hold from another folder', async () => {
    const written = await init('-f', 'sites/a b/file.yaml', '--store', 'snapshots', '-o', 'json');
    const { json } = await lab.refloat('validate', '-f', 'sites/a b/file.yaml', '-o', 'json');
    assert.deepEqual(json.documents, written.json.documents);
    assert.equal(json.documents[1].spec.backup.store.path, join(lab.dir, 'snapshots'));
    assert.deepEqual(written.json.next[0], "refloat status -f 'sites/a b/file.yaml'");
  });

  it('never replaces a file without --force', async () => {
    writeFileSync(join(lab.dir, 'mine.yaml'), 'mine');
    const { code, json } = await init('-f', 'mine.yaml', '-o', 'json');
    assert.deepEqual([code, json.code, read('mine.yaml')], [2, 'FILE_EXISTS', 'mine']);

    assert.equal((await init('-f', 'mine.yaml', '--force')).code, 0);
    assert.match(read('mine.yaml'), /kind: EtcdCluster/);
  });

  it('prints the file for --dry-run, with names that stay text in every YAML version', async () => {
    const { stdout } = await init('-f', 'dry.yaml', '--dry-run', '--name', 'no');
    assert.equal(parseAllDocuments(stdout, { version: '1.1' })[1].toJS().metadata.name, 'no');
    assert.ok(!existsSync(join(lab.dir, 'dry.yaml')));
  });

  it('refuses flags that describe a wrong file', async () => {
    const { code, json } = await lab.refloat('init', ...login(), '--start', 'true', '--dry-run', '-o', 'json');
    assert.deepEqual([code, json.code], [2, 'FIELD_MISSING']);
  });
});
