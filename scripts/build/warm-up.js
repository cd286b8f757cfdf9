// Loads the bundles as a command would, and keeps the compiled code. The build runs this once for each set of flags.
import { loadModule, modulesOf, saveCaches } from '../../dist/starter/bundles/load.js';

for (const bundle of ['temporal', 's3', 'kubernetes']) {
  for (const [name, load] of Object.entries(modulesOf(bundle))) if (!name.includes('thread')) load();
}
loadModule('refloat', 'everything');
saveCaches();
