// `make bench [RUNS=5] [SIZE_MIB=1024] [MEASURES=restore,save,…]`. See docs/benchmarks.md.
import { availableParallelism, cpus } from 'node:os';
import { startKubeadmLab, startSystemdLab } from '../lab/index.js';
import { refloatContender, scriptContender } from './contenders.js';
import { fillCluster, kubeadmTrial } from './kubeadm.js';
import { markdownTable } from './report.js';
import { interleave, row } from './sampling.js';
import { measureStartup } from './startup.js';
import { trial } from './trial.js';

/** Each of these is a file of that name, whose `measure` gives its rows. */
const OWN_FILES = [
  'backup',
  'listing',
  'rollout',
  'health',
  'create',
  'import',
  'hardware',
  'controller',
  'hosted',
  'inside',
  'fleet',
];
const ALL_MEASURES = ['restore', 'save', 'memory', 'startup', 'kubeadm', ...OWN_FILES];
const SMALL_MIB = 100;
const MIB = 1024 * 1024;

function readSettings({ RUNS = '5', SIZE_MIB = '1024', MEASURES = ALL_MEASURES.join() }) {
  const [runs, size, measures] = [Number(RUNS), Number(SIZE_MIB), new Set(MEASURES.split(','))];
  if (!Number.isInteger(runs) || runs < 1) throw new Error(`RUNS is a whole number from 1, not ${RUNS}.`);
  if (!(size >= SMALL_MIB && size <= 4096)) throw new Error(`SIZE_MIB is from ${SMALL_MIB} to 4096, not ${SIZE_MIB}.`);
  if (![...measures].every((measure) => ALL_MEASURES.includes(measure))) {
    throw new Error(`MEASURES is a list from ${ALL_MEASURES.join()}, not ${MEASURES}.`);
  }
  return { runs, size, measures };
}

async function etcdTrials(lab, contenders, { runs, restore }) {
  const expected = await lab.digest({ prefix: 'fill/' });
  return interleave(contenders, runs, (contender) => trial(lab, contender, { expected, restore }));
}

async function measureCluster({ runs, size, measures }) {
  const lab = await startSystemdLab({ etcd: '3.5', etcdEnv: { ETCD_QUOTA_BACKEND_BYTES: 8192 * MIB } });
  try {
    const refloat = refloatContender(lab);
    await lab.fill(SMALL_MIB * MIB);
    const small = measures.has('memory') && (await etcdTrials(lab, [refloat], { runs, restore: true })).refloat;
    await lab.fill((size - SMALL_MIB) * MIB);
    const orders = measures.has('restore') ? ['documented', 'floor'] : measures.has('save') ? ['documented'] : [];
    const contenders = [refloat, ...orders.map((order) => scriptContender(lab, order))];
    const restore = measures.has('restore') || measures.has('memory');
    return { small, ...(await etcdTrials(lab, contenders, { runs, restore })) };
  } finally {
    await lab.down();
  }
}

async function clusterRows(settings) {
  const { size, measures } = settings;
  if (!['restore', 'save', 'memory'].some((measure) => measures.has(measure))) return [];
  const { refloat, documented, floor, small } = await measureCluster(settings);
  const rows = [];
  if (measures.has('restore')) {
    rows.push(
      row('Write outage', 's', refloat.outage, 'the floor', floor.outage, 1.25),
      row('Write outage', 's', refloat.outage, 'documented order', documented.outage),
      row('Whole restore', 's', refloat.restore, 'documented order', documented.restore, 1.25),
    );
  }
  if (measures.has('save')) {
    rows.push(row('Snapshot save', 's', refloat.save, '`etcdctl` and `scp`', documented.save, 1.25));
  }
  if (measures.has('memory')) {
    if ([...small.memory, ...refloat.memory].includes(0)) throw new Error('Found no runner process to measure.');
    rows.push(
      row(`Worker memory at ${size} MiB`, 'MB', refloat.memory, 'the limit', [500], 1),
      row(`Worker memory at ${size} MiB`, 'MB', refloat.memory, `at ${SMALL_MIB} MiB`, small.memory, 1.1),
    );
  }
  return rows;
}

async function kubeadmRows({ runs, measures }) {
  if (!measures.has('kubeadm')) return [];
  const lab = await startKubeadmLab({ controlPlanes: 3 });
  try {
    await fillCluster(lab);
    const scripts = ['staged', 'staggered'].map((order) => scriptContender(lab, order, 'kubeadm-member.sh'));
    const samples = await interleave([refloatContender(lab), ...scripts], runs, (contender) =>
      kubeadmTrial(lab, contender),
    );
    return scripts.map(({ name }) =>
      row('API outage, kubeadm', 's', samples.refloat.outage, `${name} script`, samples[name].outage, 1.25),
    );
  } catch (error) {
    console.error(await lab.logs());
    throw error;
  } finally {
    await lab.down();
  }
}

async function startupRows({ measures }) {
  if (!measures.has('startup')) return [];
  const { node, help, validate } = await measureStartup();
  return [
    row('`refloat --help`', 'ms', help, '`node -e 0`', node, 6),
    row('`refloat validate`', 'ms', validate, '`node -e 0`', node, 6),
  ];
}

try {
  const settings = readSettings(process.env);
  const startup = await startupRows(settings);
  const cluster = await clusterRows(settings);
  const kubeadm = await kubeadmRows(settings);
  const others = [];
  for (const name of OWN_FILES.filter((one) => settings.measures.has(one))) {
    others.push(...(await (await import(`./${name}.js`)).measure(settings)));
  }
  console.log(`\n${markdownTable([...cluster, ...kubeadm, ...others, ...startup])}\n`);
  if (cluster.length > 0)
    console.log(`Three members, ${settings.size} MiB, medians (ranges) of ${settings.runs} runs.`);
  if (kubeadm.length > 0) console.log(`Three control-plane hosts, medians (ranges) of ${settings.runs} runs.`);
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}.`);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
