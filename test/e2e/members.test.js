import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { needsSystemdLab, startKubeadmLab, startRancherLab, until } from '../lab/index.js';
import { run } from '../lab/run.js';
import { assertExit, assertServes, expectExit, findingOf } from '../support/cluster.js';
import { inLoopbackLab } from '../support/in-lab.js';
import { addressesOf, listServers, seatsIn } from '../support/members.js';

const namesOf = (hosts) => hosts.map(({ name }) => name).sort();
const nodesOf = async (lab) =>
  JSON.parse(await lab.kubectl(['get', 'nodes', '-o', 'json'])).items.map(({ metadata }) => metadata.name);
const secretsOf = (lab) => lab.kubectl(['get', 'secrets', '-n', 'kube-system', '-o', 'name']);
const filesWith = (lab, text) => run('grep', ['-rlF', '-e', text, lab.env.REFLOAT_HOME]).catch(() => '');

async function assertHasPrecious(lab, host) {
  const args = ['get', 'secret', 'precious', '-o', 'jsonpath={.data.word}'];
  assert.equal(atob(await lab.kubectl(args, { host })), 'kept');
}

function inKubernetesLab(title, start, define) {
  describe(title, function () {
    this.timeout(400_000);
    let lab;
    before(async function () {
      needsSystemdLab(this);
      lab = await start();
      await lab.kubectl(['create', 'secret', 'generic', 'precious', '--from-literal=word=kept']);
    });
    afterEach(async function () {
      if (this.currentTest.isFailed()) console.error(await lab.logs());
    });
    after(() => lab?.down());
    define(() => lab);
  });
}

inKubernetesLab(
  'the members of a kubeadm cluster',
  () => startKubeadmLab({ controlPlanes: 3, spareHosts: 1, encryption: true }),
  (getLab) => {
    const OF_THE_MACHINE = ['--ignore-preflight-errors', 'SystemVerification,NumCPU,Swap'];
    function seatsOf(lab) {
      const [host] = lab.controlPlanes;
      const file = (name) => join(host.root, '/etc/kubernetes/pki/etcd', name);
      const tls = ['--cacert', file('ca.crt'), '--cert', file('peer.crt'), '--key', file('peer.key')];
      const args = ['--endpoints=https://127.0.0.1:2379', ...tls, 'member', 'list', '-w', 'json'];
      return host.runInNetwork(lab.etcdTools.etcdctl, args, { env: lab.env }).then(seatsIn);
    }

    it('gives a live server fresh data, and keeps the old', async () => {
      const lab = getLab();
      const [, second] = lab.controlPlanes;

      const { operation } = await expectExit(lab, 0, 'member', 'replace', 'cp-2', '--yes');

      assert.deepEqual(await seatsOf(lab), addressesOf(lab.controlPlanes));
      await assertHasPrecious(lab, second);
      await second.sh(`test -s /var/lib/etcd.refloat/${operation}/old/member/snap/db`);
    });

    it('joins no host through an endpoint that is leaving, and never resets one of a cluster', async () => {
      const lab = getLab();
      const [spare] = lab.spareHosts;
      listServers(lab, [...lab.controlPlanes, spare]);
      await spare.sh('echo theirs >/etc/kubernetes/kubelet.conf');

      const report = await expectExit(lab, 2, 'member', 'replace', 'cp-1', '--with', spare.name, '--yes');

      findingOf(report, 'ENDPOINT_DOWN');
      assert.match(findingOf(report, 'HOST_IN_USE').message, /kubelet\.conf/);
      await spare.sh('rm /etc/kubernetes/kubelet.conf');
    });

    it("removes nobody when the blank host fails kubeadm's checks, and takes the keys back", async () => {
      const lab = getLab();
      const [spare] = lab.spareHosts;
      await spare.sh('mkdir -p /var/lib/etcd && touch /var/lib/etcd/stray');

      const report = await expectExit(
        lab,
        1,
        'member',
        'replace',
        'cp-3',
        '--with',
        spare.name,
        ...OF_THE_MACHINE,
        '--yes',
      );

      assert.match(findingOf(report, 'STEP_FAILED').log.join('\n'), /DirAvailable/);
      assert.deepEqual(await seatsOf(lab), addressesOf(lab.controlPlanes));
      assert.equal(await spare.sh('rm /var/lib/etcd/stray; find /etc/kubernetes -type f'), '');
    });

    it('replaces a dead server with a blank host, which reboots as it joins', async () => {
      const lab = getLab();
      const [first, second, third] = lab.controlPlanes;
      const [spare] = lab.spareHosts;
      await third.powerOff();

      const args = ['cp-3', '--with', spare.name, ...OF_THE_MACHINE, '--yes', '-o', 'json'];
      const command = lab.spawnRefloat('member', 'replace', ...args);
      const manifest = join(spare.root, '/etc/kubernetes/manifests/etcd.yaml');
      await until(() => existsSync(manifest) || command.child.exitCode !== null, { timeout: 200_000, interval: 100 });
      await spare.reboot();
      const { next } = assertExit(await command.done, 0);

      const servers = [first, second, spare];
      lab.controlPlanes.splice(2, 1, spare);
      assert.match(next.join('\n'), /cp-3 still holds its old data/);
      assert.deepEqual(await seatsOf(lab), addressesOf(servers));
      assert.deepEqual(await nodesOf(lab), namesOf(servers));
      await lab.awaitReady(servers);
      await assertHasPrecious(lab, spare);
      await spare.sh('test -e /var/lib/refloat/unfinished-join-*/etcd.yaml && test ! -e /var/lib/refloat/join');
      assert.equal(await spare.sh('stat -c %a /etc/kubernetes/pki/ca.key /etc/kubernetes/enc/enc.yaml'), '600\n600\n');
      assert.equal((await secretsOf(lab)).match(/bootstrap-token/g).length, 2, "only the lab's own tokens");
      assert.equal(await filesWith(lab, (await first.sh('sed -n 3p /etc/kubernetes/pki/ca.key')).trim()), '');
      listServers(lab, servers);
      await expectExit(lab, 0, 'status');
    });

    it('joins a server that was reinstalled under its old name', async () => {
      const lab = getLab();
      const [, second] = lab.controlPlanes;
      await second.sh('systemctl disable --now kubelet');
      await second.reboot();
      await second.sh('rm -rf /etc/kubernetes/* /var/lib/etcd /var/lib/refloat /var/lib/kubelet/pki');

      await expectExit(lab, 0, 'member', 'replace', 'cp-2', ...OF_THE_MACHINE, '--yes');

      assert.deepEqual(await seatsOf(lab), addressesOf(lab.controlPlanes));
      await lab.awaitReady(lab.controlPlanes);
      await assertHasPrecious(lab, second);
    });
  },
);

inKubernetesLab(
  'the members of an RKE2 cluster',
  () => startRancherLab({ distribution: 'rke2', roles: ['etcd', 'all', 'all', 'control-plane'], spareHosts: 1 }),
  (getLab) => {
    const seatsOf = async (lab) => seatsIn(await lab.etcdctl(['member', 'list', '-w', 'json'], { host: 'server-2' }));

    it('joins the first server, which has no server URL and no API, to the cluster that exists', async () => {
      const lab = getLab();
      const [first] = lab.servers;
      await first.wipe();

      await expectExit(lab, 0, 'member', 'replace', 'server-1', '--yes');

      assert.deepEqual(await seatsOf(lab), addressesOf(lab.servers.slice(0, 3)));
      assert.match(
        await lab.etcdctl(['get', '--keys-only', '/registry/secrets/default/precious'], { host: first }),
        /\w/,
      );
      assert.equal(
        await first.sh('find /etc/systemd/system /var/lib/refloat -name "*refloat*.conf" -o -name private'),
        '',
      );
      assert.equal(await filesWith(lab, (await lab.token()).split(':').at(-1)), '');
    });

    it('joins a server with no etcd afresh, and removes it while it runs', async () => {
      const lab = getLab();
      const fourth = lab.servers[3];
      await expectExit(lab, 0, 'member', 'replace', 'server-4', '--yes');
      await assertHasPrecious(lab, fourth);

      await expectExit(lab, 0, 'member', 'remove', 'server-4', '--yes');

      await fourth.reboot();
      assert.equal(
        await fourth.sh(`systemctl start ${fourth.unit}; systemctl show -p MainPID ${fourth.unit}`),
        'MainPID=0\n',
      );
      assert.deepEqual(await nodesOf(lab), namesOf(lab.servers.slice(0, 3)));
      listServers(lab, lab.servers.slice(0, 3));
    });

    it('removes a dead server with its Node and its password, and says who still points at it', async () => {
      const lab = getLab();
      const [first, second, third] = lab.servers;
      await first.powerOff();

      const { next } = await expectExit(lab, 0, 'member', 'remove', 'server-1', '--yes');

      assert.match(next.join('\n'), /On server-2, server-3, the server URL points at server-1/);
      assert.deepEqual(await seatsOf(lab), addressesOf([second, third]));
      assert.deepEqual(await nodesOf(lab), namesOf([second, third]));
      assert.doesNotMatch(await secretsOf(lab), /server-1/);
    });

    it('leaves no learner when a spare cannot catch up, and joins it at the next try', async () => {
      const lab = getLab();
      const [, second, third] = lab.servers;
      const [spare] = lab.spareHosts;
      const command = ['member', 'replace', 'server-1', '--with', spare.name, '--yes'];
      listServers(lab, [second, third, spare]);
      await spare.isolate([2380]);

      const failed = await expectExit(lab, 3, ...command, '--timeout', 'start=15s');

      assert.match(failed.hosts.find(({ host }) => host === spare.name).state, /^held down/);
      assert.deepEqual(await seatsOf(lab), addressesOf([second, third]));
      await spare.rejoin();
      await expectExit(lab, 0, ...command);
      await spare.reboot();
      await lab.awaitHealthy([second, third, spare]);
      assert.deepEqual(await seatsOf(lab), addressesOf([second, third, spare]));
      await assertHasPrecious(lab, spare);
    });
  },
);

inLoopbackLab('the members of standalone etcd', (getLab) => {
  it('names both ways on for a host that does not answer', async () => {
    const lab = getLab();
    await lab.hosts[0].stopSshd();

    const report = await expectExit(lab, 2, 'member', 'replace', 'etcd-1', '--yes');

    assert.match(findingOf(report, 'HOST_UNREACHABLE').remedy, /replace etcd-1 --with NEW.*member remove etcd-1/);
    await lab.hosts[0].startSshd();
  });

  it('removes live members and keeps their data, but never the last', async () => {
    const lab = getLab();
    const [first, second, third] = lab.hosts;

    for (const { name } of [first, second]) await expectExit(lab, 0, 'member', 'remove', name, '--yes');
    findingOf(await expectExit(lab, 2, 'member', 'remove', third.name, '--yes'), 'QUORUM_AT_RISK');

    await assertServes(lab, lab.saved, [third]);
    assert.equal(await first.isEtcdRunning(), false);
    await first.sh(`test -s '${first.dataDir}/member/snap/db'`);
  });
});
