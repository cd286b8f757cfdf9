// Records the histories that test/replay/histories lacks, by running each operation for real. Kubernetes needs root.
import { existsSync, writeFileSync } from 'node:fs';
import { killProcesses, startKubeadmLab, startLoopbackLab, startRancherLab } from '../lab/index.js';
import { startBlankNodesLab } from '../lab/kubeadm/blank.js';
import { checkout } from '../lab/tools.js';
import { startBlankLab } from '../support/built.js';
import { expectExit, saveBase } from '../support/cluster.js';
import { startRig } from '../support/controller.js';
import { leaveKeyOn } from '../support/etcd-certificates.js';
import * as faults from '../support/faults.js';
import { runnerPid } from '../support/processes.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { newestHistory } from '../support/histories.js';
import { HOSTED_PATH } from '../support/hosted-path.js';
import { startHosting } from '../support/hosted.js';
import { saveMarked } from '../support/kubernetes.js';
import { failAt, resetTraps } from '../support/step-traps.js';
import { changeSpec } from '../support/watching.js';

const { RESTORE } = faults;

/** In order, on one cluster. The last operation of each is recorded. */
const ETCD = {
  'snapshot-save': (lab) => expectExit(lab, 0, 'snapshot', 'save'),
  'snapshot-drill': (lab) => expectExit(lab, 0, 'snapshot', 'drill'),
  'hardware-check': (lab) => expectExit(lab, 0, 'hardware', 'check'),
  'restore-refused': (lab) => expectExit(lab, 2, 'restore', '--snapshot', 'missing', '--yes'),
  async 'restore-approved'(lab) {
    const { operation } = await expectExit(lab, 0, 'restore', '--snapshot', 'base', '--detach');
    await expectExit(lab, 0, 'ops', 'approve');
    await expectExit(lab, 0, 'ops', 'watch', operation);
  },
  async 'restore-only'(lab) {
    await lab.etcdctl(['del', 'a']);
    await expectExit(lab, 0, ...RESTORE, '--only', 'prefix=a', '--request-id', 'recorded');
  },
  'restore-previewed': (lab) => expectExit(lab, 0, ...RESTORE, '--dry-run'),
  undo: (lab) => expectExit(lab, 0, 'undo', '--yes'),
  'restore-cancelled': (lab) => faults.rollsBackOnCancel(lab, faults.after('set data aside')),
  async 'restore-rolled-back'(lab) {
    for (const host of lab.hosts) await failAt(host, 'before', 'start etcd');
    await expectExit(lab, 1, ...RESTORE);
  },
  async 'start-after-abandon'(lab) {
    const command = await faults.restoreUpTo(lab, faults.after('move the new data in'));
    await killProcesses([{ pid: runnerPid(lab) }]);
    await command.done;
    await expectExit(lab, 0, 'ops', 'abandon', '--yes');
    await expectExit(lab, 0, 'start', '--yes');
  },
  defrag: (lab) => expectExit(lab, 0, 'defrag', '--compact', '--yes'),
  async 'apply-schedules'(lab) {
    changeSpec(lab, { backup: { store: { path: lab.store }, schedule: '@monthly', keep: { last: 1 } } });
    await expectExit(lab, 0, 'apply', '--yes');
  },
  'snapshot-save-and-prune': (lab) => expectExit(lab, 0, 'snapshot', 'save', '--prune'),
  'member-replace': (lab) => expectExit(lab, 0, 'member', 'replace', 'etcd-2', '--yes'),
  'member-remove': (lab) => expectExit(lab, 0, 'member', 'remove', 'etcd-3', '--yes'),
};

/** A monitor never ends by itself, so it is recorded while it runs. */
async function startMonitored() {
  const [lab, rig] = [await startLoopbackLab({ hosts: 1 }), await startRig()];
  await rig.startController();
  const team = await rig.namespace('team');
  await team.apply(team.resourcesOf(lab.documents()));
  await team.reason('EtcdCluster', 'main', 'Ready');
  return { ...rig.operator, hosts: [], down: () => rig.down().finally(lab.down) };
}

const HOSTED = Object.fromEntries(
  Object.entries(HOSTED_PATH).map(([type, step]) => [
    `hosted-${type.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`,
    (hosting) => step(hosting).then(() => ({ type })),
  ]),
);

async function startHosted() {
  const lab = await startKubeadmLab();
  const hosting = await startHosting(lab);
  return { ...hosting, ...hosting.rig.operator, hosts: [], down: () => hosting.rig.down().finally(lab.down) };
}

const ETCD_WITH_TLS = {
  async 'etcd-certs-renew'(lab) {
    await lab.hosts[2].killEtcd();
    await expectExit(lab, 0, 'certs', 'renew', '--yes');
  },
};

const K3S = {
  'k3s-restore': (lab) => expectExit(lab, 0, ...RESTORE),
  'k3s-undo': (lab) => expectExit(lab, 0, 'undo', '--yes'),
  'k3s-certs-renew': (lab) => expectExit(lab, 0, 'certs', 'renew', '--yes'),
  'k3s-member-replace': (lab) => expectExit(lab, 0, 'member', 'replace', 'server-3', '--yes'),
};

const applying = (spec) => (lab) => (lab.describe(spec(lab)), expectExit(lab, 0, 'apply', '--yes'));

const BUILT_ETCD = {
  'etcd-create': applying(({ older }) => ({ version: older, replicas: 1 })),
  'etcd-replace': applying(({ newer }) => ({ version: newer })),
  'etcd-update': applying(() => ({ extraArgs: { 'snapshot-count': '5000' }, replicas: undefined })),
  'etcd-delete': (lab) => expectExit(lab, 0, 'delete', '--yes'),
};

const BUILT_KUBEADM = {
  'kubeadm-create': (lab) => expectExit(lab, 0, 'apply', '--yes'),
  'kubeadm-delete': (lab) => expectExit(lab, 0, 'delete', '--yes'),
};

const KUBEADM = { 'kubeadm-restore': (lab) => expectExit(lab, 0, ...RESTORE) };

function withoutCheckout(payload) {
  const bytes = Buffer.from(payload, 'base64').toString('latin1');
  return bytes.includes(checkout)
    ? Buffer.from(bytes.replaceAll(checkout, '/refloat/'), 'latin1').toString('base64')
    : payload;
}

/** One event a line, with nothing that names the checkout. */
function format({ events }) {
  const clean = (key, value) => (key === 'stackTrace' ? undefined : key === 'data' ? withoutCheckout(value) : value);
  const lines = events.map((event) => JSON.stringify(event, clean));
  return `{"events":[\n${lines.join(',\n').replaceAll(checkout, '')}\n]}\n`;
}

const fileOf = (name) => new URL(`histories/${name}.json`, import.meta.url);

async function recordMissing(scenarios, start, save) {
  if (Object.keys(scenarios).every((name) => existsSync(fileOf(name)))) return;
  const lab = await start();
  try {
    await save?.(lab);
    for (const [name, scenario] of Object.entries(scenarios)) {
      await resetTraps(lab);
      const { type } = (await scenario(lab)) ?? {};
      if (existsSync(fileOf(name))) continue;
      writeFileSync(fileOf(name), format(await newestHistory(lab, { type })));
      console.log(`Recorded ${name}.`);
    }
  } finally {
    await lab.down();
  }
}

await recordMissing(ETCD, () => startLoopbackLab({ etcdEnv: QUICK_ETCD }), saveBase);
await recordMissing(
  ETCD_WITH_TLS,
  () => startLoopbackLab({ tls: true }),
  (lab) => leaveKeyOn(lab, lab.hosts[0]),
);
await recordMissing({ 'monitor-cluster': () => undefined }, startMonitored);
await recordMissing(HOSTED, startHosted);
await recordMissing(K3S, () => startRancherLab({ distribution: 'k3s', agents: 1 }), saveMarked);
await recordMissing(KUBEADM, startKubeadmLab, saveMarked);
await recordMissing(BUILT_ETCD, () => startBlankLab({ hosts: 2 }));
await recordMissing(BUILT_KUBEADM, () => startBlankNodesLab({ workers: 1 }));
