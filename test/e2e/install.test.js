import { join } from 'node:path';
import { run, scratchDir, startLoopbackLab } from '../lab/index.js';
import { assertRestoresWith, makeRepository } from '../support/installed.js';

describe('an install by npm', function () {
  this.timeout(600_000);
  let url, lab;
  before(async () => (url = `git+file://${await makeRepository()}`));
  beforeEach(async () => (lab = await startLoopbackLab({ hosts: 1 })));
  afterEach(() => lab?.down());

  function npm(cwd, ...args) {
    // With no headers, ssh2 does without its optional addons, and npm neither fetches them nor compiles.
    const env = { ...process.env, npm_config_nodedir: scratchDir(), npm_config_prefer_offline: 'true' };
    return run('npm', [...args, '--no-audit', '--no-fund'], { cwd, env });
  }

  it('of a git URL, into a project, gives a refloat that restores a cluster', async () => {
    const project = scratchDir();
    await npm(project, 'install', '--prefix', project, url);
    await assertRestoresWith(join(project, 'node_modules/.bin/refloat'), lab);
  });

  it('of what `npm pack` makes, for all users, does too', async () => {
    const prefix = scratchDir();
    const packed = (await npm(prefix, 'pack', '--silent', url)).trim();
    await npm(prefix, 'install', '--global', '--prefix', prefix, `./${packed}`);
    await assertRestoresWith(join(prefix, 'bin/refloat'), lab);
  });
});
