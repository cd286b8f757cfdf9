import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { cliEntry, run } from '../lab/index.js';
import { makeOperator } from '../support/operator.js';

const apiVersion = 'refloat.dev/v1alpha1';
const labels = { role: 'etcd' };
const documents = [
  { apiVersion, kind: 'Host', metadata: { name: 'a', labels }, spec: { address: '127.0.0.1' } },
  { apiVersion, kind: 'EtcdCluster', metadata: { name: 'main' }, spec: { hostSelector: { matchLabels: labels } } },
];

describe('the command line', () => {
  let operator;
  before(() => {
    operator = makeOperator();
    writeFileSync(join(operator.dir, 'hosts.yaml'), documents.map((document) => stringify(document)).join('---\n'));
  });
  after(() => operator.down());

  it('prints its version', async () => {
    const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url)));
    assert.equal((await operator.refloat('--version')).stdout, `${version}\n`);
  });

  for (const args of [[], ['restor'], ['restore', '--snapshto', 'x'], ['member', 'replace'], ['ops']]) {
    it(`answers "refloat ${args.join(' ')}" with exit 2 and one JSON document`, async () => {
      const { code, json } = await operator.refloat('-o', 'json', ...args);
      assert.deepEqual([code, json.outcome, json.code], [2, 'refused', 'USAGE']);
    });
  }

  it('has bash complete its flags', async () => {
    symlinkSync(cliEntry(), join(operator.dir, 'refloat'));
    const script = `PATH=$PWD:$PATH; source <(refloat completion bash); complete -p refloat
      COMP_WORDS=(refloat restore -o json --from- later) COMP_CWORD=4; _refloat; echo "\${COMPREPLY[@]}"`;
    const said = await run('bash', ['-c', script], { cwd: operator.dir, env: operator.env });
    assert.equal(said, 'complete -o default -F _refloat refloat\n--from-member\n');
  });

  it('takes -f and -o before or after the command', async () => {
    const before = await operator.refloat('-f', 'hosts.yaml', '-o', 'json', 'validate');
    const after = await operator.refloat('validate', '-f', 'hosts.yaml', '-o', 'json');
    assert.equal(before.json.code, 'OK');
    assert.deepEqual(after.json, before.json);
  });

  it('refuses bad files and options before starting Temporal', async () => {
    for (const [args, message] of [
      [['-f', 'missing.yaml'], /missing\.yaml/],
      [['-f', 'hosts.yaml', 'other'], /no cluster named "other"/],
      [['-f', 'hosts.yaml', '--timeout', 'strat=5m'], /start/],
      [['-f', 'hosts.yaml', '--timeout', 'start=soon'], /duration/],
      [['-f', 'hosts.yaml', '--request-id', ''], /blank/],
    ]) {
      const { code, stderr } = await operator.refloat('restore', '--snapshot', 'latest', '--yes', ...args);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.equal(existsSync(operator.env.REFLOAT_HOME), false);
  });

  it('lists no operations in a new home, and starts no server for that', async () => {
    assert.deepEqual((await operator.refloat('ops', '-o', 'json', 'list')).json.operations, []);
    assert.equal(existsSync(operator.env.REFLOAT_HOME), false);
  });

  it('says nothing when its reader has gone', async () => {
    const { child, done } = operator.spawnRefloat('validate', '-f', 'hosts.yaml', '-o', 'json');
    child.stdout.destroy();
    const { code, stderr } = await done;
    assert.equal(code, 0);
    assert.doesNotMatch(stderr, /EPIPE/);
  });
});
