// `refloat hardware check` on a list of loopback hosts, against Ansible gathering the same hosts' facts.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLoopbackLab } from '../lab/index.js';
import { run } from '../lab/run.js';
import { checkout, tools } from '../lab/tools.js';
import { interleave, row } from './sampling.js';

const HOSTS = Number(process.env.HARDWARE_HOSTS ?? 100);
/** As many as Refloat looks at together. Ansible's default is 5. */
const FORKS = 32;
const ANSIBLE = join(tools.dir, 'ansible/bin');

function refloatContender(lab) {
  const file = lab.writeFile('hosts.yaml', lab.documents().slice(0, -1));
  async function act() {
    const { code, json, stderr } = await lab.refloat(
      'hardware',
      'check',
      '-f',
      file,
      '--skip',
      'fdatasync',
      '-o',
      'json',
    );
    // The hosts are one machine, so this finding shows that each was looked at.
    const seen = json?.findings.filter(({ check }) => check === 'machineId').length;
    if (seen !== HOSTS) throw new Error(`Refloat ended with ${code}, having seen ${seen} hosts:\n${stderr}`);
  }
  return { name: 'refloat', act };
}

/** At its quickest: one connection for each host, and no search for Python. */
function ansibleContender(lab) {
  const inventory = join(lab.dir, 'inventory');
  const line = ({ name, address, sshPort, user }) =>
    `${name} ansible_host=${address} ansible_port=${sshPort} ansible_user=${user}\n`;
  writeFileSync(inventory, lab.hosts.map(line).join(''));
  const env = {
    ...lab.env,
    LC_ALL: 'C.UTF-8',
    ANSIBLE_PIPELINING: 'true',
    ANSIBLE_TIMEOUT: '60',
    ANSIBLE_PYTHON_INTERPRETER: join(ANSIBLE, 'python'),
    ANSIBLE_PRIVATE_KEY_FILE: lab.privateKey,
    ANSIBLE_SSH_ARGS: `-F none -o UserKnownHostsFile=${lab.knownHosts}`,
  };
  async function act() {
    const args = ['all', '--inventory', inventory, '--forks', `${FORKS}`, '--module-name', 'setup'];
    const seen = (await run(join(ANSIBLE, 'ansible'), args, { env, cwd: lab.dir })).match(/ \| SUCCESS /g)?.length;
    if (seen !== HOSTS) throw new Error(`Ansible saw ${seen} hosts.`);
  }
  return { name: 'ansible', act };
}

export async function measure({ runs }) {
  if (!existsSync(join(tools.bin, 'ansible'))) await run(join(checkout, 'scripts/tools.sh'), ['ansible']);
  const lab = await startLoopbackLab({ hosts: HOSTS, etcd: false });
  try {
    const { refloat, ansible } = await interleave(
      [refloatContender(lab), ansibleContender(lab)],
      runs,
      async ({ act }) => {
        const began = performance.now();
        await act();
        return { seconds: (performance.now() - began) / 1000 };
      },
    );
    return [row(`Hardware check, ${HOSTS} hosts`, 's', refloat.seconds, "Ansible's facts", ansible.seconds, 0.25)];
  } finally {
    await lab.down();
  }
}
