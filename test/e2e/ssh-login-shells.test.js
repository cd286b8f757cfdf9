import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { collector, forEachTransport } from '../support/ssh.js';

const START_UP_FILES = { tcsh: '.tcshrc', fish: '.config/fish/config.fish', zsh: '.zshenv' };

describe('login shells with quoting rules of their own', () => {
  let lab, host;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ hosts: 1, etcd: false, packages: Object.keys(START_UP_FILES) });
    [host] = lab.hosts;
    await host.sh('runuser -u ops -- mkdir -p /home/ops/.config/fish');
  });
  after(() => lab?.down());

  forEachTransport('a script', (ssh) => {
    for (const [name, file] of Object.entries(START_UP_FILES)) {
      it(`gets its arguments and input unchanged under ${name}`, async () => {
        await host.sh(`usermod --shell /usr/bin/${name} ops; echo 'echo -n noise' >/home/ops/${file}`);
        const shell = ssh.shell({ ...lab, address: host.address, port: 22, user: 'ops' }, { become: 'sudo' });
        const [text, bytes, stdout] = [`it's \\' !1 $(x)\n`, randomBytes(100_000), collector()];
        await shell.run('printf %s "$1"; cat', { args: [text], stdin: Readable.from([bytes]), stdout });
        assert.ok((await stdout.bytes()).equals(Buffer.concat([Buffer.from(text), bytes])));
      });
    }
  });
});
