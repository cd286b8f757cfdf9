// Holds the safety rules against the hosts. It believes etcd, the hosts' disks and its own records, and no report.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../lab/etcd-data.js';
import { runningHosts } from '../support/built.js';
import { headerOf } from '../support/cluster.js';
import { entriesRun } from '../support/step-traps.js';

export const HOLD_FILE = '/etc/systemd/system/etcd.service.d/refloat.hold';
/** A value in the cluster, which must never be seen outside it. */
export const SECRET_VALUE = 'a-secret-in-the-data';

/** The serving cluster's `id` and `keys`. */
export async function observe(lab) {
  const hosts = await runningHosts(lab);
  await lab.awaitHealthy(hosts);
  const client = await connect(lab, hosts[0]);
  const keys = await client
    .getAll()
    .keys()
    .finally(() => client.close());
  return { id: (await headerOf(lab, hosts[0])).clusterId, keys: new Set(keys) };
}

async function oneCluster({ lab }) {
  const hosts = await runningHosts(lab);
  const headers = await Promise.all(hosts.map((host) => headerOf(lab, host)));
  const { members } = JSON.parse(await lab.etcdctl(['member', 'list', '-w', 'json']));
  const voters = members.map(({ name, isLearner }) => (isLearner ? `learner ${name}` : name)).sort();
  const running = hosts.map(({ name }) => name);
  const hashOf = async (host) =>
    JSON.parse(await lab.etcdctl(['endpoint', 'hashkv', `--rev=${headers[0].revision}`, '-w', 'json'], { host }))[0]
      .HashKV.hash;
  return [
    new Set(headers.map(({ clusterId }) => clusterId)).size > 1 && 'the hosts serve different clusters',
    (running.length !== 3 || `${voters}` !== `${running}`) && `the members are ${voters}, and ${running} run`,
    new Set(await Promise.all(hosts.map(hashOf))).size > 1 && 'the members have different hashes',
  ];
}

/** A replaced cluster must hold one of the `promised` sets of keys. Only the writes to the one it replaced may be lost. */
function writesKept({ before, after, acknowledgedBy, promised, mayLoseMore }) {
  if (!before) return [];
  const isReplaced = after.id !== before.id;
  const lacks = (keys) => [...keys].filter((key) => !after.keys.has(key));
  const strays = (keys) => [...before.keys].filter((key) => after.keys.has(key) && !keys.has(key));
  const isOneOf = (keys) => lacks(keys).length === 0 && strays(keys).length === 0;
  const differences = promised.map((keys) => `it lacks ${lacks(keys).length} keys and has ${strays(keys).length} more`);
  const mustStay = (id) => id === after.id || (id !== before.id && !mayLoseMore);
  const lost = lacks([...acknowledgedBy].filter(([, id]) => mustStay(id)).map(([key]) => key));
  return [
    lost.length > 0 && `${lost.length} acknowledged writes are lost`,
    !isReplaced && lacks(before.keys).length > 0 && 'keys from before the operation are lost',
    isReplaced && !promised.some(isOneOf) && `the data is none that a plan announced: ${differences.join('; or ')}`,
  ];
}

async function stepsInTurn({ lab }) {
  const judge = async (host) => {
    const entries = await entriesRun(host);
    const turns = entries
      .map((entry) => entry.split(' ')[0])
      .filter((operation, index, all) => operation !== all[index - 1]);
    const repeated = (items) => items.filter((item, index) => items.indexOf(item) !== index);
    return [
      ...repeated(entries).map((entry) => `${host.name} ran ${entry} twice`),
      ...repeated(turns).map((operation) => `${host.name} ran a step of ${operation} after another operation's`),
    ];
  };
  return (await Promise.all(lab.hosts.map(judge))).flat();
}

function nothingLeft({ lab, startedWhileHeld }) {
  const judge = async (host) => {
    const left = (await host.sh(`ls ${host.stateDir}/permit ${HOLD_FILE} 2>/dev/null || true`)).trim();
    return left !== '' && `${host.name} still has ${left.replace('\n', ' and ')}`;
  };
  return Promise.all([...lab.hosts.map(judge), startedWhileHeld && 'a held member could be started']);
}

/** Temporal's database holds payloads as they are, so its bytes can be searched. */
function secretsKept({ lab, output }) {
  const home = lab.env.REFLOAT_HOME;
  const read = (folder, pattern) =>
    readdirSync(join(home, folder)).flatMap((name) =>
      pattern.test(name) ? readFileSync(join(home, folder, name), 'latin1') : [],
    );
  const histories = read('temporal', /^temporal\.db(-wal)?$/);
  const texts = [...histories, ...read('temporal', /\.log$/), ...read('logs', /\.log$/), output];
  const secrets = [
    SECRET_VALUE,
    'PRIVATE KEY',
    'AGE-SECRET-KEY-1',
    readFileSync(lab.privateKey, 'utf8').split('\n')[3],
    ...(lab.s3 ? [lab.s3.keys.secretAccessKey] : []),
  ];
  return [
    !histories.some((text) => text.includes(lab.privateKey)) && 'the histories cannot be searched',
    ...secrets.map((secret) => texts.some((text) => text.includes(secret)) && `"${secret}" is in a history or a log`),
  ];
}

/** A rule that cannot be checked counts as broken. */
export async function violationsIn(scene) {
  const found = [];
  for (const rule of [stepsInTurn, nothingLeft, secretsKept, ...(scene.after ? [oneCluster, writesKept] : [])]) {
    try {
      found.push(...(await rule(scene)));
    } catch (error) {
      found.push(`${rule.name} could not be checked: ${error.message}`);
    }
  }
  return found.filter(Boolean);
}
