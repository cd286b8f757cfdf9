// The commands that an operator runs beside the service.
import { cpSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stringify } from 'yaml';
import { supervisorClient } from './clients.js';
import { read, remove, unixTime, write } from './files.js';
import { log } from './log.js';
import { AGENT_LEAVES } from './node.js';
import { LEAVES, tls } from './pki.js';
import { P, SUPERVISOR_PORT } from './product.js';
import { flags, inAgent, inServer, operands, verb } from './settings.js';

function requireVerb(...verbs) {
  if (!verbs.includes(verb)) throw new Error(`No help topic for '${verb}'`);
}

const connect = (url, token) =>
  supervisorClient(url || `https://127.0.0.1:${SUPERVISOR_PORT}`, token || read(inServer('token')).trim(), 'server');

function printSnapshots(list) {
  if (flags.output === 'json') return console.log(JSON.stringify(list));
  if (flags.output === 'yaml') return console.log(stringify(list));
  const cells = ({ spec, status }) => [spec.snapshotName, spec.location, status.size, status.creationTime];
  const rows = [['Name', 'Location', 'Size', 'Created'], ...list.items.map(cells)];
  const width = (column) => Math.max(...rows.map((row) => row[column].length));
  for (const row of rows)
    console.log(
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join(' ')
        .trimEnd(),
    );
}

export async function etcdSnapshot() {
  requireVerb('save', 'ls', 'list', 'l', 'delete');
  if (verb === 'save' && operands.length > 0) throw new Error('this command does not take any arguments');
  if (verb === 'delete' && operands.length === 0) throw new Error('no snapshots given for removal');
  const operation = verb.startsWith('l') ? 'list' : verb;
  const supervisor = await connect(flags['etcd-server'], flags['etcd-token']);
  const result = await supervisor('/db/snapshot', { operation, names: operands, overrides: flags }, 120_000);
  if (operation === 'list') return printSnapshots(result);
  const { created = [], deleted = [] } = result;
  for (const name of created) log.info(`Snapshot ${name} saved.`);
  for (const name of deleted) log.info(`Snapshot ${name} deleted.`);
  for (const name of operands.filter((each) => !deleted.includes(each))) log.warn(`Snapshot ${name} not found.`);
}

/** Only sets the leaves aside. The next start issues new ones. */
export async function rotateCertificates() {
  requireVerb('rotate');
  const isServer = existsSync(inServer('tls'));
  log.info(
    isServer
      ? 'Server detected, rotating agent and server certificates'
      : 'Agent detected, rotating agent certificates',
  );
  const backup = (isServer ? inServer : inAgent)(`tls-${unixTime()}`);
  const filesOf = (leaves, place) =>
    leaves.flatMap((leaf) => [place(`${leaf}.crt`), place(`${leaf}.key`)]).filter(existsSync);
  if (isServer) {
    cpSync(inServer('tls'), backup, { recursive: true });
    write(tls('dynamic-cert-regenerate'), '');
  }
  for (const file of filesOf(AGENT_LEAVES, inAgent)) write(join(backup, basename(file)), read(file));
  [...filesOf(AGENT_LEAVES, inAgent), ...filesOf(Object.keys(LEAVES), tls)].forEach(remove);
  log.info(
    `Successfully backed up certificates to ${backup}, please restart ${P} server or agent to rotate certificates`,
  );
}

export async function rotateToken() {
  requireVerb('rotate');
  const supervisor = await connect(flags.server, flags.token);
  await supervisor(`/v1-${P}/token`, { newToken: flags['new-token'] });
  console.log(`Token rotated, restart ${P} nodes with new token`);
}
