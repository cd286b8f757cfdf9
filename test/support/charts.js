import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../lab/index.js';
import { ensurePackage } from '../lab/tools.js';

/** A chart of one ConfigMap, `greeting`, whose text is the value `text`. Gives its folder, and its archive. */
export async function makeChart(dir) {
  const folder = join(dir, 'greeter');
  mkdirSync(join(folder, 'templates'), { recursive: true });
  writeFileSync(join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: greeter\nversion: 1.0.0\n');
  const template =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: greeting }\ndata: { text: {{ .Values.text | quote }} }\n';
  writeFileSync(join(folder, 'templates/greeting.yaml'), template);
  await run((await ensurePackage('helm')).helm, ['package', folder, '--destination', dir], { env: { HOME: dir } });
  return { folder, archive: join(dir, 'greeter-1.0.0.tgz') };
}
