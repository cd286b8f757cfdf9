// The bundles hold copies of other people's packages, whose licences must travel with them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { checkout, dist } from './paths.js';

const packageOf = (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];

function noticeOf(folder) {
  const { name, version, license = '' } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  return [`${name} ${version} ${license}`.trim(), ...texts].join('\n\n');
}

export function writeNotices(bundledFiles) {
  const folders = [...new Set(bundledFiles.map(packageOf).filter(Boolean))];
  const notices = new Set(folders.map((folder) => noticeOf(resolve(checkout, folder))).sort());
  writeFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), `${[...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}
