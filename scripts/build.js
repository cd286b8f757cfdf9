// Builds dist/: each module and shell script of src/, and the bundles that the programs and the workflows run from.
import { execFile } from 'node:child_process';
import { cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { writeNotices } from './build/notices.js';
import { checkout, dist, source, sourcesEndingIn } from './build/paths.js';
import { bundlePrograms } from './build/programs.js';
import { bundleWorkflows } from './build/workflows.js';

const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: checkout });

/** Types are checked by `make lint`. */
async function compile() {
  const entryPoints = sourcesEndingIn('.ts').map((path) => join(source, path));
  await build({ entryPoints, outbase: source, outdir: dist, format: 'esm', target: 'node20', logLevel: 'warning' });
  for (const path of sourcesEndingIn('.sh')) await cp(join(source, path), join(dist, path));
}

async function buildPrograms() {
  const bundled = await bundlePrograms();
  const { RUNNER_FLAGS } = await import('../dist/starter/runner/flags.js');
  await Promise.all([[], RUNNER_FLAGS].map((flags) => node(...flags, 'scripts/build/warm-up.js')));
  return bundled;
}

async function writeJsonSchema() {
  const { documentJsonSchema } = await import('../dist/model/documents/json-schema.js');
  await writeFile(join(dist, 'refloat.schema.json'), `${JSON.stringify(documentJsonSchema(), undefined, 2)}\n`);
}

await rm(dist, { recursive: true, force: true });
await compile();
await writeJsonSchema();
writeNotices((await Promise.all([buildPrograms(), bundleWorkflows()])).flat());
