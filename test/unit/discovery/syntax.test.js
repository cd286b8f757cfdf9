import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { CannotFollow } from '../../../src/distributions/host/failures.js';
import { ShellReader } from '../../../src/distributions/etcd/discovery/shell-reader.js';
import {
  expandCommand,
  expandSpecifiers,
  parseEnvironmentFile,
  serviceDirectives,
  splitWords,
} from '../../../src/distributions/host/systemd-syntax.js';
import { UNKNOWN } from '../../../src/distributions/host/values.js';

describe("systemd's syntax", () => {
  it('reads only [Service], and joins lines across a comment', () => {
    const text = '[Unit]\r\nUser=no\r\n[Service]\r\n; User=no\r\nExecStart=a \\\r\n# b\r\nc\r\n User = etcd \r\n';
    assert.deepEqual(serviceDirectives(text), [
      ['ExecStart', 'a  c'],
      ['User', 'etcd'],
    ]);
  });

  it('splits words at spaces outside quotes, with C escapes', () => {
    assert.deepEqual(splitWords(String.raw`a "b c" --d='e "f' \x41\s ""`), ['a', 'b c', '--d=e "f', 'A ', '']);
  });

  it('splits $NAME into words, and never ${NAME}', () => {
    const words = ['$A', '${A}', 'x$A', '$NONE', '${NONE}', '$${A}'];
    assert.deepEqual(expandCommand(words, new Map([['A', `a 'b c'`]])), ['a', 'b c', `a 'b c'`, 'x$A', '', '${A}']);
  });

  it('expands specifiers, and marks one that it does not know', () => {
    const expanded = expandSpecifiers('%p %i %I %H %l %% %b', String.raw`etcd@a-b\x2dc.service`, {
      hostname: 'h.example',
    });
    assert.equal(expanded, String.raw`etcd a-b\x2dc a/b-c h.example h % ${UNKNOWN}`);
  });

  it('reads an environment file with no expansion, no export and no comment after a value', () => {
    const text = `A=$B # c \r\nexport B=1\nC="one\\\ntwo\nthree"\n; D=1\nE='\\'\n`;
    assert.deepEqual(Object.fromEntries(parseEnvironmentFile(text, 252)), { A: '$B # c', C: 'onetwo\nthree', E: '\\' });
  });

  it('carries a comment past a backslash only before systemd 254', () => {
    assert.deepEqual(
      [253, 254].map((version) => parseEnvironmentFile('# a \\\nA=1\n', version).get('A')),
      [undefined, '1'],
    );
  });
});

describe('reading a shell script', () => {
  const noHost = () => assert.fail('The host was asked.');
  const read = (script, variables = {}) => {
    const start = { command: [], variables: new Map(Object.entries(variables)), workingDirectory: '/' };
    return new ShellReader(noHost, start, { hostname: 'h', unset: '' }).read(script);
  };

  it('gives a program the arguments that sh gives it', async () => {
    const variables = { A: ' one  two ', B: `"q" \\ $A`, E: '' };
    const piece = fc.constantFrom(
      ' ',
      ' ',
      'x',
      '=',
      '$A',
      '${B}',
      '$E',
      '"$A"',
      '""',
      `'$A "'`,
      '\\ ',
      '\\\n',
      '"\\$\\a\'"',
      '${E:-d}',
      '${E-d}',
      '"${N:-$A}"',
      '/#',
    );
    const agrees = async (pieces) => {
      const script = `printf '%s\\0' start ${pieces.join('')}`;
      const [{ command }] = await read(script, variables);
      assert.deepEqual(
        command.slice(2),
        execFileSync('/bin/sh', ['-c', script], { env: variables, encoding: 'utf8' }).split('\0').slice(0, -1),
      );
    };
    await fc.assert(fc.asyncProperty(fc.array(piece), agrees), { seed: 1, numRuns: 200 });
  });

  it('passes on only exported variables', async () => {
    const [{ variables }] = await read('A=1; export B=2 C; C=$A$B; OLD=new; set -a; D=4; set +a; E=5; F=6 etcd', {
      OLD: 'old',
    });
    assert.deepEqual(Object.fromEntries(variables), { OLD: 'new', B: '2', C: '12', D: '4', F: '6' });
  });

  it('marks what depends on a command or a condition', async () => {
    const steps = await read('set -a; A=`id`; if x; then B=1; fi; x && C=1; x || D=1; cd /a && E=1; etcd');
    assert.deepEqual(Object.fromEntries(steps.at(-1).variables), {
      A: UNKNOWN,
      B: UNKNOWN,
      C: UNKNOWN,
      D: UNKNOWN,
      E: '1',
    });
  });

  it('gives up on what could set anything', async () => {
    for (const script of [
      'eval "$X"',
      'export $(cat f)',
      'f() { :; }',
      'for a in b; do :; done',
      'x && . /f',
      'cat <<END',
      'a "b',
    ]) {
      await assert.rejects(read(script), CannotFollow, script);
    }
  });
});
