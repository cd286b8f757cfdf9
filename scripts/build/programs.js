// Bundles what Refloat's processes run, for src/starter/bundles/load.ts.
import { chmod, cp, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { build } from 'esbuild';
import { oneLanguage } from './one-language.js';
import { bundles, checkout, dist, source, sourcesEndingIn } from './paths.js';

/** Each is replaced, in dist/, by a launcher of its bundled self. */
const PROGRAMS = ['starter/cli/main', 'starter/runner/main', 'starter/temporal/keeper'];
const WORKFLOW_THREAD = '@temporalio/worker/lib/workflow/workflow-worker-thread';

/** Large packages that not every command needs. Those that share classes or state must share a bundle. */
const SET_APART = {
  temporal: /^(@temporalio\/|@grpc\/|etcd3$|cockatiel$)/,
  s3: /^@aws-sdk\//,
  kubernetes: /^@kubernetes\//,
};

/** What packages read from beside their own code. */
const PACKAGE_FILES = ['etcd3/proto', 'source-map/lib/mappings.wasm'];

const quoted = JSON.stringify;
const packagePath = (path) => path.slice(path.lastIndexOf('node_modules/') + 'node_modules/'.length);

/** Leaves the packages that are set apart to their own bundles, and notes in `wanted` which of their modules are used. */
const setApart = (wanted) => ({
  name: 'set-apart',
  setup(builder) {
    for (const [bundle, filter] of Object.entries(SET_APART)) {
      builder.onResolve({ filter }, ({ path }) => ({ path, namespace: bundle }));
      builder.onLoad({ filter: /./, namespace: bundle }, ({ path }) => {
        wanted[bundle].add(path);
        return { contents: `module.exports = __loadModule(${quoted(bundle)}, ${quoted(path)});` };
      });
    }
  },
});

/** Code that looks for files beside itself must still find them. */
const keepPlaces = {
  name: 'keep-places',
  setup(builder) {
    builder.onLoad({ filter: /\.ts$/, namespace: 'file' }, async ({ path }) => {
      const url = `(__dist + ${quoted(relative(source, path).replace(/\.ts$/, '.js'))})`;
      return { contents: (await readFile(path, 'utf8')).replaceAll('import.meta.url', url), loader: 'ts' };
    });
    builder.onLoad(
      { filter: /node_modules\/(etcd3|source-map|@temporalio\/worker)\/lib\/.*\.js$/ },
      async ({ path }) => ({
        contents: (await readFile(path, 'utf8'))
          .replaceAll('__dirname', `(__dirname + ${quoted(dirname(packagePath(path)))})`)
          .replace("require.resolve('./workflow-worker-thread')", "(__dirname + 'workflow-thread.js')")
          // The others serve only to bundle or debug workflows.
          .replace(/require\.resolve\(('[^']+')\)/g, '$1'),
      }),
    );
  },
};

const leaveOut = {
  name: 'leave-out',
  setup(builder) {
    builder.onResolve({ filter: /^\.\/releases\/.*\.node$/ }, ({ path }) => ({
      path: join('@temporalio/core-bridge', path),
      external: true,
    }));
    // ssh2 does without its optional addons, and the workflows are bundled already.
    builder.onResolve({ filter: /sshcrypto\.node$|^cpu-features$|^\.\/(workflow\/)?bundler(\.js)?$/ }, ({ path }) => ({
      path,
      external: true,
    }));
  },
};

/** A bundle is one function, which gives its modules by name. Returns the files that went into it. */
async function bundle(name, modules, { plugins = [], ...options }) {
  const requiring = (paths) => [paths].flat().map((path) => `require(${quoted(path)})`);
  const entries = Object.entries(modules).map(([key, paths]) => `${quoted(key)}: () => (${requiring(paths)})`);
  const { metafile } = await build({
    stdin: { contents: `module.exports = {${entries.join(',')}};`, resolveDir: checkout },
    absWorkingDir: checkout,
    outfile: join(bundles, `${name}.js`),
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    banner: { js: '(function (require, __loadModule, __dist, __dirname) {var module = {}, __filename = __dirname;' },
    footer: { js: 'return module.exports;})' },
    // Temporal reports a failure under the name of its class.
    keepNames: true,
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
    plugins: [...plugins, keepPlaces, leaveOut, oneLanguage],
    ...options,
  });
  return Object.keys(metafile.inputs);
}

async function writeLauncher(file, bundleName, moduleName) {
  const loader = relative(dirname(file), join(dist, 'starter/bundles/load.js'));
  const lines = [
    '#!/usr/bin/env node',
    `import { loadModule } from '${loader}';`,
    `loadModule('${bundleName}', '${moduleName}');`,
  ];
  await writeFile(file, `${lines.join('\n')}\n`);
  await chmod(file, 0o755);
}

/** Returns the files that were bundled. */
export async function bundlePrograms() {
  const wanted = Object.fromEntries(Object.keys(SET_APART).map((name) => [name, new Set()]));
  wanted.temporal.add(WORKFLOW_THREAD);
  const programs = Object.fromEntries(PROGRAMS.map((name) => [name, `./src/${name}.ts`]));
  const everything = sourcesEndingIn('.ts')
    .filter((path) => /^(starter|activities)\//.test(path) && !/^starter\/bundles\//.test(path))
    .map((path) => `./src/${path}`)
    .filter((path) => !Object.values(programs).includes(path));
  const own = await bundle('refloat', { ...programs, everything }, { plugins: [setApart(wanted)] });
  const others = await Promise.all(
    Object.entries(wanted).map(([name, paths]) =>
      bundle(name, Object.fromEntries([...paths].sort().map((path) => [path, path])), {
        minifyWhitespace: true,
        lineLimit: 200,
      }),
    ),
  );
  for (const path of PACKAGE_FILES)
    await cp(join(checkout, 'node_modules', path), join(bundles, path), { recursive: true });
  for (const name of PROGRAMS) await writeLauncher(join(dist, `${name}.js`), 'refloat', name);
  await writeLauncher(join(bundles, 'workflow-thread.js'), 'temporal', WORKFLOW_THREAD);
  return [...own, ...others.flat()];
}
