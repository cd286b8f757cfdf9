// Usage: node scripts/build.js [OUTDIR]
// With OUTDIR, a whole package is laid out there, and its program is OUTDIR/dist/starter/cli/main.js.
import { execFile } from 'node:child_process';
import { chmod, cp, mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const checkout = resolve(fileURLToPath(new URL('..', import.meta.url)));
const source = join(checkout, 'src');
const root = resolve(process.argv[2] ?? checkout);
const dist = join(root, 'dist');

/** Types are checked by `make lint`. */
async function compile() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const declarations = root === checkout ? [] : ['--declaration', 'false'];
  await promisify(execFile)(process.execPath, [tsc, '-p', checkout, '--noCheck', '--outDir', dist, ...declarations]);
  await chmod(join(dist, 'starter/cli/main.js'), 0o755);
}

async function copyShellScripts() {
  const scripts = (await readdir(source, { recursive: true })).filter((path) => path.endsWith('.sh'));
  for (const path of scripts) await cp(join(source, path), join(dist, path));
}

async function bundleWorkflows() {
  const workflowsPath = join(source, 'workflows/index.ts');
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  await writeFile(join(dist, 'workflow-bundle.js'), code);
}

async function layOutPackage() {
  for (const path of ['package.json', 'temporal'])
    await cp(join(checkout, path), join(root, path), { recursive: true });
  await mkdir(join(root, '.tools'), { recursive: true });
  for (const path of ['node_modules', '.tools/bin']) {
    await symlink(join(checkout, path), join(root, path)).catch((error) => {
      if (error.code !== 'EEXIST') throw error;
    });
  }
}

await rm(dist, { recursive: true, force: true });
await mkdir(dist, { recursive: true });
try {
  await Promise.all([compile(), copyShellScripts(), bundleWorkflows(), root !== checkout && layOutPackage()]);
} catch (error) {
  console.error(error.stdout || error);
  process.exitCode = 1;
}
