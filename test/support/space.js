// Fills a lab's etcd, and reads its sizes. Only etcd's own client is believed.
import { randomBytes } from 'node:crypto';
import { connect } from '../lab/etcd-data.js';

export const MIB = 1024 * 1024;

/** Overwrites one key until etcd has no space, or `count` times. */
export async function churn(lab, { count = Infinity } = {}) {
  const client = await connect(lab, lab.hosts[0]);
  try {
    for (let n = 0; n < count; n++) await client.put('churn').value(randomBytes(MIB / 4));
  } catch (error) {
    if (!/database space exceeded/.test(error.message)) throw error;
  } finally {
    client.close();
  }
}

/** Each host's `{name, bytes, leads, alarms}`. */
export function statusesOf(lab, hosts = lab.hosts) {
  const asking = hosts.map(async (host) => {
    const client = await connect(lab, host);
    const { dbSize, leader, header, errors } = await client.maintenance.status().finally(() => client.close());
    return { name: host.name, bytes: Number(dbSize), leads: leader === header.member_id, alarms: errors };
  });
  return Promise.all(asking);
}

export const leaderOf = async (lab) => (await statusesOf(lab)).find(({ leads }) => leads).name;

/** The lines of a command's progress that say a defragmentation or a hand-over has ended, as `HOST: STEP`. */
export const defragSteps = (stderr) =>
  [...stderr.matchAll(/done +(\S+: (?:defragment|hand leadership))/g)].map(([, step]) => step);
