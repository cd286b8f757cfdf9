import assert from 'node:assert/strict';
import { startRancherLab, until } from '../lab/index.js';
import { inParallel } from '../lab/run.js';
import { expectExit } from '../support/cluster.js';
import { inKubernetesLab, mark } from '../support/kubernetes.js';
import { backUpTo, destroy, newLaptop, rebuilding } from '../support/lost-site.js';

for (const distribution of ['rke2', 'k3s']) {
  const start = () => startRancherLab({ distribution, servers: 2, agents: 1, spareHosts: 3 });

  inKubernetesLab(`a lost site of ${distribution}`, start, (getLab) => {
    it('returns on new hosts with its token and its Nodes', async () => {
      const lab = getLab();
      const [first, , agent] = lab.spareHosts;
      // The lab's spares are set up to join as servers.
      await inParallel(lab.spareHosts, (host) => host.sh(`rm -rf /etc/rancher; : >${host.envFile}`));
      if (distribution === 'k3s') {
        await agent.sh(
          `cd /etc/systemd/system && sed 's/^ *server /agent /' k3s.service >k3s-agent.service && rm k3s.service`,
        );
      }
      await mark(lab, 'saved');
      const token = await lab.token();
      const ageKey = await backUpTo(lab, {});
      assert.deepEqual((await expectExit(lab, 0, 'snapshot', 'save')).result.kept.missing, []);
      await destroy(lab.hosts);

      const laptop = await newLaptop(lab, { ageKey });
      const { result } = await expectExit(laptop, 0, ...rebuilding(lab.hosts, lab.spareHosts), '--yes');
      assert.deepEqual(result.workers, [{ host: 'agent-1', nodeName: 'agent-1', state: 'restarted' }]);
      assert.equal(await lab.token(first), token);
      assert.match(await lab.kubectl(['get', 'configmap', '-o', 'name'], { host: first }), /mark-saved/);

      const wanted = lab.hosts.map(({ name }, index) => `${name} ${lab.spareHosts[index].address}`).sort();
      const jsonpath = 'jsonpath={range .items[*]}{.metadata.name} {.status.addresses[0].address},{end}';
      const haveMoved = async () =>
        (await lab.kubectl(['get', 'nodes', '-o', jsonpath], { host: first })) === `${wanted},`;
      await until(haveMoved, { timeout: 60_000, interval: 1000, what: `the Nodes to be ${wanted}` });
      assert.equal((await expectExit(laptop, 0, 'status')).health, 'healthy');
    });
  });
}
