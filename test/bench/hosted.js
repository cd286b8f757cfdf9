// How long a hosted control plane takes to serve, and how applying many grows with their number.
import { until } from '../lab/index.js';
import { startHostingLab } from '../lab/kubeadm/hosting.js';
import { startRig } from '../support/controller.js';
import { hostedCluster, LONG, startHosting } from '../support/hosted.js';
import { interleave, row } from './sampling.js';

const NAME = 'bench';
const OURS = `refloat.dev/hosted=${NAME}`;
const KINDS = 'services,secrets,statefulsets,deployments,pdb';
const CALM = ['--lease-duration=15s', '--monitor-interval=1m', '--retry-after=15s'];

const workloadsIn = (namespace, plural) => `/apis/apps/v1/namespaces/${namespace}/${plural}`;

async function measureStart(runs) {
  const lab = await startHostingLab();
  const { rig, team } = await startHosting(lab, undefined, CALM).catch((error) =>
    lab.down().then(() => Promise.reject(error)),
  );
  const { management } = rig;
  async function timeToReady(objects) {
    await management.addVolumes(1);
    const began = performance.now();
    await team.apply(objects);
    const isReady = async () =>
      (await management.api(`${workloadsIn('team', 'deployments')}/${NAME}-api`)).json.status?.readyReplicas;
    await until(isReady, { timeout: LONG, interval: 100, what: 'the API server' });
    return { seconds: (performance.now() - began) / 1000 };
  }
  let rendered;
  async function byRefloat() {
    const figures = await timeToReady([hostedCluster(NAME, { backup: undefined })]);
    await team.reason('HostedCluster', NAME, 'Ready', LONG);
    const { items } = JSON.parse(await team.kubectl('get', KINDS, '-l', OURS, '-o', 'json'));
    rendered = items.map(({ metadata: { name, labels }, ...rest }) => ({
      ...rest,
      metadata: { name, labels },
      status: undefined,
    }));
    await team.remove('HostedCluster', NAME);
    await team.gone('HostedCluster', NAME, LONG);
    return figures;
  }
  async function byHand() {
    const figures = await timeToReady(rendered);
    await team.kubectl('delete', `${KINDS},pvc`, '-l', OURS, '--cascade=foreground');
    return figures;
  }
  try {
    // The first run gives the objects, and warms the images for both.
    await byRefloat();
    const { refloat, hand } = await interleave(
      [
        { name: 'refloat', run: byRefloat },
        { name: 'hand', run: byHand },
      ],
      runs,
      ({ run }) => run(),
    );
    return row(
      '`kubectl apply` to a ready hosted API server',
      's',
      refloat.seconds,
      'the same objects by hand',
      hand.seconds,
      1.25,
    );
  } finally {
    await rig.down().finally(lab.down);
  }
}

/** No pod runs here, so each StatefulSet is declared ready as soon as it is seen. */
async function timeMany({ count }) {
  const rig = await startRig();
  try {
    await rig.startController([...CALM, `--max-operations=${count}`]);
    const team = await rig.namespace('team');
    const list = async (plural) => (await rig.management.api(workloadsIn('team', plural))).json.items;
    const spec = { backup: undefined, apiServer: { service: 'ClusterIP' } };
    async function areAllApplied() {
      for (const { metadata } of (await list('statefulsets')).filter(({ status }) => !status.readyReplicas)) {
        const status = { observedGeneration: metadata.generation, replicas: 1, readyReplicas: 1, updatedReplicas: 1 };
        await rig.management.api(`${workloadsIn('team', 'statefulsets')}/${metadata.name}/status`, {
          method: 'PATCH',
          body: { status },
        });
      }
      return (await list('deployments')).length === count;
    }
    const began = performance.now();
    await team.apply(Array.from({ length: count }, (_, index) => hostedCluster(`c${index}`, spec)));
    await until(areAllApplied, { timeout: 900_000, interval: 500, what: `${count} API servers' Deployments` });
    return { seconds: (performance.now() - began) / 1000 };
  } finally {
    await rig.down();
  }
}

export async function measure({ runs }) {
  const start = await measureStart(runs);
  const { few, many } = await interleave(
    [
      { name: 'few', count: 10 },
      { name: 'many', count: 100 },
    ],
    runs,
    timeMany,
  );
  return [start, row('Rendering and applying 100 hosted clusters', 's', many.seconds, '10 of them', few.seconds, 12)];
}
