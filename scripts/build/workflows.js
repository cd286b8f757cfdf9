// Bundles the workflows. Every runner compiles the result twice and parses its source map, so it is kept small.
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build, transform } from 'esbuild';
import { oneLanguage } from './one-language.js';
import { checkout, dist, source } from './paths.js';

/** Returns the files that were bundled. */
export async function bundleWorkflows() {
  const shaken = join(dist, 'workflows.js');
  // Temporal's bundler keeps unused code, and is slow over many modules.
  const { metafile } = await build({
    entryPoints: [join(source, 'workflows/index.ts')],
    absWorkingDir: checkout,
    outfile: shaken,
    bundle: true,
    format: 'esm',
    target: 'node20',
    external: ['@temporalio/*'],
    keepNames: true,
    plugins: [oneLanguage],
    sourcemap: 'inline',
    sourcesContent: false,
    metafile: true,
    logLevel: 'warning',
  });
  const { code } = await bundleWorkflowCode({
    workflowsPath: shaken,
    // Otherwise each workflow builds its own copy of every schema, for 3 MB and 50 ms.
    preloadModules: [shaken],
    logger: new DefaultLogger('WARN'),
  });
  await rm(shaken);
  const small = await transform(code, {
    // The first line names the SDK's version, which the worker checks.
    banner: code.slice(0, code.indexOf('\n')),
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    sourcemap: 'inline',
    sourcesContent: false,
  });
  await writeFile(join(dist, 'workflow-bundle.js'), small.code);
  return Object.keys(metafile.inputs);
}
