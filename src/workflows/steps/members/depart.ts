import type { Departure } from '../../../model/checks/remove.js';
import type { Report } from '../../../model/operation.js';
import { departureNotes } from '../../../model/plans/replace.js';
import { withState } from '../../../model/record.js';
import { awaitReady } from '../start-members.js';
import { freeNodeName, peersIn, recordChange, removeSeat, swapOfOne, type Changing } from './seats.js';

/** Takes a server out of the cluster. One that answers loses its seat before it stops, since its vote may be needed. */
export async function depart(change: Changing): Promise<void> {
  const { held, around, cluster, sponsor, departure } = change;
  if (departure === undefined) return;
  const { operation } = held;
  const { distribution, id } = operation;
  const { name, server, seat, node, leftOut } = departure;
  const swap = server && swapOfOne(id, server, sponsor);

  operation.phase('remove');
  if (swap) await held.run(...distribution.hold(swap));
  held.passPointOfNoReturn(
    `${name} is not fully removed, and no data was deleted. ${swap ? 'It is held, so once it stops it stays down. ' : ''}` +
      `Mend the cause and run this again, or keep it with \`refloat member replace ${name}\`.`,
  );
  await recordChange(change, server, leftOut, {
    members: peersIn(cluster.listed),
    leftOut: [...new Set([...held.record.current.leftOut, ...leftOut])],
  });
  if (seat) await removeSeat(change, `remove the seat of ${name}`, seat);
  operation.next.push(...departureNotes(held.situation, around, departure));
  if (swap) await held.run(...distribution.kill(swap));
  await awaitReady(held, 'wait for those who stay', cluster.serving, { etcdClusterId: cluster.etcdClusterId });
  if (node) await freeNodeName(change, node, 'delete');
  await held.writeRecord(withState(held.record, id, 'done'));
}

export function departedState(departure: Departure | undefined): Report['hosts'] {
  if (departure === undefined) return [];
  return [{ host: departure.name, state: `removed; ${departure.server ? 'held down, with its data' : 'not reached'}` }];
}
