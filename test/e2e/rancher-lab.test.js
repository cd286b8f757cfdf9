// The stand-in for RKE2 and k3s, worked by hand as upstream's manual says. No Refloat takes part.
import assert from 'node:assert/strict';
import { needsSystemdLab, startRancherLab, until } from '../lab/index.js';

const SUCCESS = /restart without --cluster-reset flag now/;

async function attempt(host, script) {
  const output = await host.sh(`{ ${script}; } 2>&1; echo "exit $?"`);
  return { code: Number(/exit (\d+)\n$/.exec(output)[1]), output };
}

const awaitJournal = (host, text) =>
  until(() => host.sh(`journalctl --unit ${host.unit} | grep -F '${text}'`), { interval: 500, what: text });

for (const distribution of ['rke2', 'k3s']) {
  describe(`the lab of ${distribution}`, function () {
    this.timeout(300_000);
    let lab, first, second, third, agent, snapshot, zipped, oldToken;
    const reset = (host, flags) => attempt(host, `timeout 120 ${host.program} server --cluster-reset ${flags}`);
    const restore = (flags = '', path = snapshot) => reset(first, `--cluster-reset-restore-path=${path} ${flags}`);
    const setAside = () => first.sh(`ls ${first.rancherDir}/server/db | grep etcd-old- || true`);
    const configMaps = () => lab.kubectl(['get', 'configmaps', '--output=name']);
    async function assertFails(running, pattern) {
      const { code, output } = await running;
      assert.match(output, pattern);
      assert.equal(code, 1, output);
    }
    async function save(flags) {
      const { output } = await attempt(first, `${first.program} etcd-snapshot save ${flags}`);
      assert.match(output, /Snapshot \S+ saved/);
      return `${first.rancherDir}/server/db/snapshots/${/Snapshot (\S+) saved/.exec(output)[1]}`;
    }

    before(async function () {
      needsSystemdLab(this);
      lab = await startRancherLab({ distribution, agents: 1 });
      [first, second, third, agent] = lab.hosts;
    });
    afterEach(async function () {
      if (this.currentTest.state === 'failed') console.error(await lab.logs());
    });
    after(() => lab?.down());

    it('has three voting members, four nodes, and no etcd programs', async () => {
      assert.equal(
        (await lab.etcdctl(['member', 'list'])).match(/started, server-\d-[0-9a-f]{8}, .*false$/gm).length,
        3,
      );
      const nodes = await lab.kubectl(['get', 'nodes', '--show-labels'], { host: third });
      assert.equal(nodes.match(/ Ready /g).length, 4);
      assert.match(nodes, /server-2 .*joined=later.*rack=b/);
      assert.equal(await first.sh('command -v etcd etcdctl etcdutl || true'), '');
    });

    it('saves snapshots, and lists them as files and as objects', async () => {
      await lab.kubectl(['create', 'configmap', 'before']);
      snapshot = await save('--name plain');
      zipped = await save('--name zipped --snapshot-compress');
      await lab.kubectl(['create', 'configmap', 'after']);
      const listings = [
        await first.sh(`${first.program} etcd-snapshot ls`),
        await lab.kubectl(['get', 'etcdsnapshotfiles', '--output=json']),
      ];
      for (const listing of listings)
        for (const path of [snapshot, zipped]) assert.ok(listing.includes(`file://${path}`), listing);
    });

    it('renews expired certificates at a start, and takes a new token', async () => {
      await third.expireCertificates();
      await assert.rejects(lab.kubectl(['get', 'nodes'], { host: third }), /expired|logged in/);
      oldToken = await lab.token();
      await lab.rotateToken('a-second-token');
      assert.match(await lab.token(third), /::server:a-second-token$/);
    });

    it('leaves pods to killall, and in RKE2 etcd too', async () => {
      const pod = await second.podPid();
      await second.sh(`systemctl stop ${second.unit}`);
      assert.equal(await second.podPid(), pod);
      assert.equal(await second.isEtcdRunning(), distribution === 'rke2');
      for (const server of lab.servers) await server.killAll();
      await until(async () => !(await second.podPid()) && !(await second.isEtcdRunning()));
    });

    it('refuses these resets before it moves the data', async () => {
      await assertFails(reset(second, ''), /while server URL is set/);
      await assertFails(reset(first, '--no-such-flag'), /flag provided but not defined/);
      await assertFails(
        attempt(first, `${first.program} server --cluster-reset-restore-path=/x`),
        /--cluster-reset required with/,
      );
      await assertFails(reset(second, '--server= --cluster-reset-restore-path=/x'), /snapshot path does not exist/);
      await assertFails(restore('', '/etc'), /must be a file/);
      await assertFails(restore('--etcd-s3 --etcd-s3-config-secret=s3'), /cannot use S3 config secret/);
      await assertFails(restore('--data-dir=/var/lib/fresh'), /please pass --token/);
      if (lab.isStandIn) await assertFails(restore('', zipped), /snapshots\/var\/lib.*no such file/);
      assert.equal(await setAside(), '');
    });

    it('finds a damaged snapshot or a wrong token only after it has moved the data', async () => {
      await first.sh(`head -c -32 ${snapshot} >/root/hashless`);
      await assertFails(restore('', '/root/hashless'), /database moved to[^]*snapshot missing hash/);
      await first.sh('sleep 1'); // Folders that are set aside are named by the second.
      await assertFails(restore(), /database moved to[^]*encrypted with different token/);
      assert.equal((await setAside()).match(/etcd-old/g).length, 2);
    });

    it('ends a reset with status 0 and no word of success on SIGTERM', async () => {
      const { code, output } = await attempt(
        first,
        `sleep 1; ${first.program} server --cluster-reset --cluster-reset-restore-path=${snapshot} 2>/root/log &
        until grep -qs 'moved to' /root/log; do sleep 0.02; done; kill $!; wait $! && cat /root/log && sleep 1`,
      );
      assert.equal(code, 0, output);
      assert.doesNotMatch(output, SUCCESS);
    });

    it('restores with the token of the snapshot, and then refuses a plain reset', async () => {
      const { code, output } = await restore(`--token=${oldToken}`);
      assert.match(output, SUCCESS);
      assert.equal(code, 0);
      await assertFails(reset(first, ''), /was previously reset/);
      await first.start();
      await lab.awaitHealthy([first]);
      assert.match(await configMaps(), /before/);
      assert.doesNotMatch(await configMaps(), /after/);
    });

    it('lets the others back in only with that token, and without their newer credentials', async () => {
      await agent.sh(`systemctl restart --no-block ${agent.unit}`);
      await awaitJournal(agent, 'not authorized');
      const password = oldToken.split(':').at(-1);
      for (const { sh, configFile, envFile } of [second, third, agent]) {
        await sh(`grep -ls a-second-token ${configFile} ${envFile} | xargs sed -i s/a-second-token/${password}/`);
      }
      for (const server of [second, third]) await server.wipe();
      await second.start();
      await awaitJournal(second, 'newer than datastore');

      for (const server of [second, third]) await server.sh(`cd ${server.rancherDir}/server && rm -r tls cred`);
      for (const { sh, unit } of [second, third, agent]) await sh(`systemctl restart --no-block ${unit}`);
      await lab.awaitHealthy();
      assert.equal((await lab.etcdctl(['member', 'list'])).match(/false$/gm).length, 3);
      assert.match(await lab.kubectl(['get', 'configmaps'], { host: third }), /before/);
    });

    it('refuses a wiped member that is still listed, and lets a wiped first server found an empty cluster', async () => {
      await third.wipe();
      await third.start();
      await awaitJournal(third, 'duplicate node name');
      for (const server of lab.servers) await server.wipe();
      await first.start();
      await lab.awaitHealthy([first]);
      assert.doesNotMatch(await configMaps(), /before/);
    });
  });
}
