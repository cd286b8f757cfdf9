// Three control-plane hosts and a worker, from blank hosts to Ready: by Refloat, and by the same commands in a script.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ARCH } from '../lab/artifacts.js';
import { run } from '../lab/index.js';
import { CNI_MANIFEST, startBlankNodesLab } from '../lab/kubeadm/blank.js';
import { writeSshConfig } from '../lab/ssh.js';
import { KUBERNETES_VERSION } from '../lab/tools.js';
import { expectExit } from '../support/cluster.js';
import { assertNodes } from '../support/nodes.js';
import { interleave, row } from './sampling.js';
import { timed } from './trial.js';

const SCRIPT = fileURLToPath(new URL('create-by-script.sh', import.meta.url));

/** The script is given the configuration that Refloat would use. */
async function scripted(lab) {
  const { spec } = lab.documents().at(-1);
  const { plan } = await expectExit(lab, 0, 'apply', '--dry-run', '--show-config');
  const cwd = join(lab.dir, 'script');
  await mkdir(cwd);
  for (const { title, text } of plan.files) await writeFile(join(cwd, `${title.split(' ').at(-1)}.yaml`), text);
  for (const { path, content } of spec.controlPlane.files) await writeFile(join(cwd, path.split('/').at(-1)), content);
  const config = writeSshConfig(lab, ['ControlMaster auto', `ControlPath "${lab.dir}/ssh-%h"`, 'ControlPersist 60']);
  const programs = join(spec.artifacts.path, `v${spec.version}/bin/linux/${ARCH}`);
  const args = [config, programs, join(spec.images.archives, `v${spec.version}`), CNI_MANIFEST];
  return () => run(SCRIPT, [...args, ...lab.hosts.map(({ name }) => name)], { env: lab.env, cwd });
}

const CONTENDERS = [
  { name: 'refloat', prepare: (lab) => () => expectExit(lab, 0, 'apply', '--yes') },
  { name: 'script', prepare: scripted },
];

async function trial({ prepare }) {
  const lab = await startBlankNodesLab({ controlPlanes: 3, workers: 1 });
  try {
    const create = await prepare(lab);
    await run('sync', []);
    const { seconds } = await timed(create);
    await assertNodes(lab, lab.hosts, KUBERNETES_VERSION);
    return { seconds };
  } finally {
    await lab.down();
  }
}

export async function measure({ runs }) {
  const { refloat, script } = await interleave(CONTENDERS, runs, trial);
  return [row('Create a kubeadm cluster', 's', refloat.seconds, 'the same as a script', script.seconds, 1.15)];
}
