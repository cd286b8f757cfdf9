import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseRecords } from '../../../src/distributions/host/probe.js';
import { scratchDir } from '../../lab/index.js';

const PROBE = readFileSync(new URL('../../../src/distributions/host/probe.sh', import.meta.url), 'utf8');
const FACTS = { hostname: 'Node-1', user: 'root', systemd: 'systemd 252' };

export const HOST = { metadata: { name: 'node-1' }, spec: { address: '10.77.0.11' } };

/** The real probe.sh, with a scratch folder for the host's root. `files` gives each path its text. */
export function diskWith(files) {
  const root = scratchDir();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  const script = PROBE.replace(/^UNIT_FOLDERS='[^']*'/m, (folders) => folders.replace(/(?<=['\s])\//g, `${root}/`));
  return async (...args) => {
    const rooted = args.map((arg) => (arg.startsWith('/') ? root + arg : arg));
    const records = parseRecords(execFileSync('sh', ['-c', script, 'sh', ...rooted], { encoding: 'utf8' }));
    return [
      ...Object.entries(FACTS).map(([name, body]) => ({ kind: 'fact', name, body })),
      ...records.map((record) => ({ ...record, name: record.name.replace(root, '') })),
    ].filter(({ kind }) => kind !== 'fact' || ['facts', 'units', 'services'].includes(args[0]));
  };
}
