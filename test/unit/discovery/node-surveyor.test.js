import assert from 'node:assert/strict';
import { surveyKubernetes } from '../../../src/activities/adoption/kubernetes-survey.js';
import { recogniseCluster, SshNodeSurveyor } from '../../../src/activities/adoption/node-surveyor.js';
import { RefloatError } from '../../../src/model/errors.js';
import { draftDocuments } from '../../../src/starter/cli/init/draft.js';
import { diskWith } from './disk.js';

const unit = (program, args) => ({
  [`/etc/systemd/system/${program}.service`]: `[Service]\nExecStart=/usr/bin/${program} ${args}\n`,
});
const KUBELET = { '/etc/kubernetes/kubelet.conf': '' };

/** Hosts whose disks answer, and on which nothing runs. `disks` gives each address its files. */
function poolOf(disks) {
  const failure = (code) => new RefloatError({ code, message: '', remedy: '' });
  const shell = ({ spec: { address } }) => ({
    host: address,
    dial: () => Promise.reject(failure('PORT_CLOSED')),
    async run(script, { args }) {
      if (!disks[address]) throw failure('HOST_UNREACHABLE');
      const records = script.includes('UNIT_FOLDERS') ? await diskWith(disks[address])(...args) : [];
      return { code: 0, stdout: records.map(({ kind, name, body }) => `${kind}\0${name}\0${body}\0`).join('') };
    },
  });
  return { shell };
}

const draftOf = (addresses) => draftDocuments(addresses, { name: 'main', file: 'refloat.yaml', sudo: true });
const recognise = (disks, given = Object.keys(disks)) => recogniseCluster(poolOf(disks), draftOf(given).hosts);

async function survey(disks, given) {
  const { hosts, cluster } = draftOf(given);
  const distribution = await recognise(disks, given);
  return surveyKubernetes(hosts, new SshNodeSurveyor(poolOf(disks), distribution, cluster, async () => {}));
}

describe("what init makes of the hosts' disks", function () {
  this.timeout(60_000);

  it('takes the Kubernetes that all hosts share, before standalone etcd', async () => {
    assert.equal(await recognise({ a: unit('etcd', '') }), 'etcd');
    assert.equal(await recognise({ a: unit('etcd', ''), b: KUBELET }), 'kubeadm');
    assert.equal(await recognise({ a: { ...unit('k3s', 'agent'), ...KUBELET }, b: KUBELET }), 'kubeadm');
  });

  it('goes from an agent to its server, and on to the members that its files name', async () => {
    const disks = {
      agent: unit('k3s', 'agent --node-name agent --server https://10.0.0.2:6443'),
      '10.0.0.2': {
        ...unit('k3s', 'server --node-name two'),
        '/var/lib/rancher/k3s/server/db/etcd/config': `initial-advertise-peer-urls: https://10.0.0.2:2380
initial-cluster: one-0123abcd=https://10.0.0.1:2380,two-4567abcd=https://10.0.0.2:2380`,
      },
    };
    const { members, source } = await survey(disks, ['agent']);
    assert.deepEqual(
      [source, ...members.map(({ host, roles }) => `${host.metadata.name}@${host.spec.address} ${roles}`)],
      ['files', 'agent@agent worker', 'one@10.0.0.1 control-plane', 'two@10.0.0.2 control-plane'],
    );
  });

  it('refuses hosts of two distributions, and a host of none', async () => {
    const disks = { a: unit('k3s', 'server'), b: unit('rke2', 'agent'), c: {} };
    await assert.rejects(survey(disks, ['a', 'b']), /DISTRIBUTION_MISMATCH on b: It is a worker of rke2/);
    await assert.rejects(survey(disks, ['a', 'c']), /SERVER_NOT_FOUND on c/);
  });
});
