import { RefloatError } from '../../../model/errors.js';
import { snapshotOnHost, type HostSnapshot } from '../../../model/host-snapshot.js';
import { scriptText } from '../../local/scripts.js';
import { lastLines } from '../../planner/instruction-script.js';
import type { HostShell } from '../../ssh/shell.js';

/** The files in a folder on a host, and those of `paths` that are there. Every path is absolute. */
export async function filesOn(shell: HostShell, folder: string | undefined, paths: string[]): Promise<HostSnapshot[]> {
  const script = scriptText('activities/backups/sync/files.sh');
  const { code, stdout, stderr } = await shell.run(script, { args: [folder ?? '', ...paths] });
  if (code !== 0) {
    const message = `${folder ?? paths.join(', ')} cannot be read.`;
    const remedy = 'Check its permissions and the disk that holds it.';
    const finding = { host: shell.host, message, remedy, log: lastLines(stderr) };
    throw new RefloatError({ code: 'SNAPSHOT_UNREADABLE', ...finding }, { transient: code > 128 });
  }
  return [...stdout.matchAll(/([0-9]+) (-?[0-9]+) ([^\0]+)\0/g)].map(([, size, changed, path = '']) =>
    snapshotOnHost(shell.host, path, Number(size), Number(changed) * 1000),
  );
}
