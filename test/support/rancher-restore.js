// The restore of RKE2 and k3s, on the stand-in or on a real install.
import assert from 'node:assert/strict';
import { expectExit } from './cluster.js';
import { RESTORE } from './faults.js';
import { assertWaves, journalsOf } from './journals.js';
import { assertMarks, assertNothingLeft, markLater } from './kubernetes.js';

/** Every byte of the operator's own settings, with the unit as systemd has it loaded. */
export function settingsOn(hosts) {
  const read = (host) =>
    host.sh(`find /etc/rancher '${host.envFile}' -type f -path '*config.yaml*' -o -path '${host.envFile}' | sort | xargs tail -v -n +1
      systemctl cat ${host.unit}; systemctl show -p NeedDaemonReload ${host.unit}`);
  return Promise.all(hosts.map(read));
}

/** The servers are one healthy cluster of voters, which holds these marks. */
export async function assertWhole(lab, marks) {
  await lab.awaitHealthy(lab.servers);
  await assertMarks(
    lab,
    lab.servers.filter(({ hasApi }) => hasApi),
    marks,
  );
  const { members } = JSON.parse(await lab.etcdctl(['member', 'list', '-w', 'json']));
  assert.deepEqual(
    members.map(({ name, isLearner }) => [name.replace(/-[0-9a-f]{8}$/, ''), isLearner ?? false]).sort(),
    lab.servers.filter(({ hasEtcd }) => hasEtcd).map(({ name }) => [name, false]),
  );
  await assertNothingLeft(lab.hosts);
}

export async function restoresInOrder(lab, ...flags) {
  const { servers, agents } = lab;
  const [seed, ...joiners] = servers;
  await markLater(lab);
  const pods = () => Promise.all(lab.hosts.map((host) => host.podPid()));
  const [settings, earlierPods] = await Promise.all([settingsOn(lab.hosts), pods()]);

  const report = await expectExit(lab, 0, ...RESTORE, '--worker-batch', '1', ...flags);

  const isTidying = ({ step }) => /^(put-the-server-url-back|lift-the-hold|remove-working-files)$/.test(step);
  const entries = (await journalsOf(lab.hosts, report.operation)).filter((entry) => !isTidying(entry));
  const rest = assertWaves(entries, [
    ...['hold the server down', 'kill all', 'remove etcd data', 'remove manifests'].map((step) => [step, servers]),
    ['remove the server URL', [seed]],
    ['restore (cluster reset)', [seed]],
    ['set the server URL', joiners],
    ...servers.map((server) => ['start the server', [server]]),
    ...agents.map((agent) => ['restart the worker', [agent]]),
  ]);
  assert.deepEqual(rest, []);

  // systemd's own record of when each server was ready, against the journal's of when the next was started.
  for (const [index, next] of joiners.entries()) {
    const { unit, sh } = servers[index];
    const readyAt = await sh(`date +%s.%N -d "$(systemctl show --timestamp=us -P ActiveEnterTimestamp ${unit})"`);
    const { began } = entries.find(({ host, step }) => host === next.name && step === 'start-the-server');
    assert.ok(Number(readyAt) < began + 1, `${next.name} was started before ${servers[index].name} was ready`);
  }

  await assertWhole(lab, ['mark-saved']);
  await lab.awaitHealthy();
  assert.deepEqual(await settingsOn(lab.hosts), settings);
  assert.deepEqual(
    (await pods()).map((pid, index) => pid === earlierPods[index]),
    lab.hosts.map((host) => agents.includes(host)),
    "the servers' pods die, and the agents' live",
  );
  assert.ok(report.plan.warnings.some((warning) => /Every pod on server-1.* is killed/.test(warning)));
  return report;
}
