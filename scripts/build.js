// Builds dist/: the compiled source, the shell scripts beside it, and the workflow bundle.
import { execFile } from 'node:child_process';
import { chmod, cp, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const source = join(checkout, 'src');
const dist = join(checkout, 'dist');

/** Types are checked by `make lint`. */
async function compile() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  await promisify(execFile)(process.execPath, [tsc, '-p', checkout, '--noCheck']);
  await chmod(join(dist, 'starter/cli/main.js'), 0o755);
}

async function copyShellScripts() {
  const scripts = (await readdir(source, { recursive: true })).filter((path) => path.endsWith('.sh'));
  for (const path of scripts) await cp(join(source, path), join(dist, path));
}

/** Every runner parses the source map as it starts, and needs only the positions in it. */
function withoutSourceTexts(code) {
  const start = code.lastIndexOf('base64,') + 'base64,'.length;
  const map = { ...JSON.parse(Buffer.from(code.slice(start), 'base64')), sourcesContent: undefined };
  return code.slice(0, start) + Buffer.from(JSON.stringify(map)).toString('base64');
}

async function bundleWorkflows() {
  const workflowsPath = join(source, 'workflows/index.ts');
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  await writeFile(join(dist, 'workflow-bundle.js'), withoutSourceTexts(code));
}

await rm(dist, { recursive: true, force: true });
await mkdir(dist, { recursive: true });
try {
  await Promise.all([compile(), copyShellScripts(), bundleWorkflows()]);
} catch (error) {
  console.error(error.stdout || error);
  process.exitCode = 1;
}
