// Refloat's processes run from a few bundles, since Node takes seconds to find and compile 2,000 small modules.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/** Each module of a bundle, by its name. None runs until it is asked for. */
type Modules = Record<string, () => unknown>;

const loaded = new Map<string, { script: Script; modules: Modules }>();

const pathOf = (file: string): string => fileURLToPath(new URL(`../../bundles/${file}`, import.meta.url));

/** Compiled code suits one release of Node, run with one set of flags. Any other compiles the source instead. */
const cacheOf = (bundle: string): string =>
  pathOf(`${bundle}.${process.version}-${process.arch}${process.execArgv.join('').replace(/[^\w-]/g, '')}.cache`);

function readCache(bundle: string): Buffer | undefined {
  try {
    return readFileSync(cacheOf(bundle));
  } catch {
    return undefined;
  }
}

function compile(bundle: string): { script: Script; modules: Modules } {
  const filename = pathOf(`${bundle}.js`);
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData: readCache(bundle) });
  const start = script.runInThisContext() as (...given: unknown[]) => Modules;
  const dist = new URL('../..', import.meta.url).href;
  return { script, modules: start(createRequire(filename), loadModule, dist, pathOf('')) };
}

export function modulesOf(bundle: string): Modules {
  if (!loaded.has(bundle)) loaded.set(bundle, compile(bundle));
  return loaded.get(bundle)?.modules ?? {};
}

export function loadModule(bundle: string, name: string): unknown {
  const load = modulesOf(bundle)[name];
  if (!load) throw new Error(`The bundle ${bundle} has no module ${name}.`);
  return load();
}

/** For the build: keeps whatever has been compiled so far. */
export function saveCaches(): void {
  for (const [bundle, { script }] of loaded) writeFileSync(cacheOf(bundle), script.createCachedData());
}
