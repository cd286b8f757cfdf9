// Packs the built program with this Node and `temporal`, for machines with no internet. Prints the archive's path.
//   dist.js [FOLDER]
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import bridge from '@temporalio/core-bridge/common.js';
import { sha256Of } from '../dist/activities/local/download.js';
import { checkout } from './build/paths.js';

/** What every Linux with glibc has. */
const USUAL_LIBRARIES = /^(libc|libm|libdl|librt|libpthread|libgcc_s|libstdc\+\+)\.so/;
const NODE_LICENCES = ['../../LICENSE', '../../share/doc/node/LICENSE', '../../share/doc/nodejs/copyright'];

function refuseNode(fault) {
  console.error(`dist: ${process.execPath} ${fault}. Run this with Node's own release.`);
  process.exit(1);
}

function findNodeLicence() {
  const found = NODE_LICENCES.map((path) => join(process.execPath, path)).find(existsSync);
  return found ?? refuseNode('has no licence beside it, and may not be passed on without');
}

function refuseNodeThatNeedsLibraries() {
  const linked = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).match(/\S+(?= =>)/g) ?? [];
  const unusual = linked.filter((library) => !USUAL_LIBRARIES.test(library));
  if (unusual.length > 0) refuseNode(`needs ${unusual.join(', ')}`);
}

function stage(root, { files }, nodeLicence) {
  const copy = (from, to = from) =>
    cpSync(resolve(checkout, from), join(root, to), { recursive: true, dereference: true });
  for (const path of [...files, 'package.json', 'README.md', 'LICENSE']) copy(path);
  // The bundles hold every other package.
  copy(
    bridge.getPrebuiltPath(),
    join('node_modules/@temporalio/core-bridge/releases', bridge.getPrebuiltTargetName(), 'index.node'),
  );
  copy('scripts/refloat.sh', 'bin/refloat');
  copy('.tools/bin/temporal', 'libexec/temporal');
  copy('.tools/temporal-licences', 'libexec/temporal.licences');
  copy(process.execPath, 'libexec/node');
  copy(nodeLicence, 'libexec/node.LICENSE');
}

refuseNodeThatNeedsLibraries();
const nodeLicence = findNodeLicence();
execFileSync(join(checkout, 'scripts/tools.sh'), ['temporal-licences'], { stdio: 'inherit' });
const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const name = `refloat-${manifest.version}-linux-${process.arch.replace('x64', 'amd64')}`;
const folder = resolve(process.argv[2] ?? checkout);
const archive = join(folder, `${name}.tar.gz`);
const scratch = mkdtempSync(join(tmpdir(), 'refloat-dist-'));
try {
  stage(join(scratch, name), manifest, nodeLicence);
  mkdirSync(folder, { recursive: true });
  const forEveryone = ['--owner=0', '--group=0', '--numeric-owner', '--mode=u+rwX,go=rX'];
  execFileSync('tar', ['-czf', archive, '--sort=name', ...forEveryone, '-C', scratch, name], { stdio: 'inherit' });
  writeFileSync(`${archive}.sha256`, `${await sha256Of(archive)}  ${name}.tar.gz\n`);
  console.log(relative('.', archive));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
