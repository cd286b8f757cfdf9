import { setTimeout as sleep } from 'node:timers/promises';
import type { Finding } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { lineageOf, mayHold, nameOf, setSparesApart, unplacedPeers } from '../../model/spares.js';
import type { Lineage, PoolRequest } from '../../model/spares.js';
import { isMember, type Server, type Survey } from '../../model/survey.js';

/** How much longer a spare is waited for, once every member is accounted for. */
const GRACE_MS = 1500;

export interface Look {
  server?: Server;
  failures: Finding[];
}

export function asSurvey(looks: Look[]): Survey {
  const servers = looks.flatMap(({ server }) => server ?? []);
  return {
    members: servers.filter(isMember),
    apiOnly: servers.filter((server) => !isMember(server)),
    failures: looks.flatMap(({ failures }) => failures),
  };
}

/** Unselected Hosts may be anybody's, so they are asked only when a member, or the whole cluster, is missing. */
function worthAsking(lineage: Lineage, silent: Host[], { unselected, keep }: PoolRequest): Host[] {
  const unplaced = unplacedPeers(lineage);
  const isAnyoneLost =
    !lineage.isLive || unplaced.some((peer) => ![...silent, ...unselected].some((host) => mayHold(host, peer)));
  return unselected.filter(
    (host) => isAnyoneLost || keep.includes(nameOf(host)) || unplaced.some((peer) => mayHold(host, peer)),
  );
}

/** Surveys hosts of which some may be spares, and does not let a dead spare hold it up. */
export async function surveyPool(
  hosts: Host[],
  pool: PoolRequest,
  look: (host: Host, signal: AbortSignal) => Promise<Look>,
  signal?: AbortSignal,
): Promise<Survey> {
  const looks = new Map<string, Look>();
  const seen = (): Survey => asSurvey([...looks.keys()].sort().map((name) => looks.get(name)!));
  const lineage = (): Lineage => lineageOf(seen().members, pool);

  async function lookAt(asked: Host[]): Promise<void> {
    if (asked.length === 0) return;
    const enough = new AbortController();
    const until = AbortSignal.any([enough.signal, ...(signal ? [signal] : [])]);
    const pending = (): Host[] => asked.filter((host) => !looks.has(nameOf(host)));
    const areOnlySparesLeft = (): boolean => {
      const known = lineage();
      const answered = [...hosts, ...pool.absent, ...pool.unselected].filter((host) => !pending().includes(host));
      return (
        known.isLive &&
        known.record !== undefined &&
        !pending().some((host) => [...pool.keep, ...(pool.apiServers ?? [])].includes(nameOf(host))) &&
        unplacedPeers(known).every((peer) => answered.some((host) => mayHold(host, peer)))
      );
    };
    await new Promise<void>((resolve, reject) => {
      async function ask(host: Host): Promise<void> {
        const result = await look(host, until);
        if (enough.signal.aborted) return;
        looks.set(nameOf(host), result);
        if (pending().length === 0) return resolve();
        if (pool.thorough || !areOnlySparesLeft()) return;
        await sleep(GRACE_MS, undefined, { signal: until });
        resolve();
      }
      for (const host of asked) ask(host).catch(reject);
    });
    enough.abort();
  }

  await lookAt(hosts);
  const silent = [...hosts, ...pool.absent].filter((host) => !looks.get(nameOf(host))?.server);
  await lookAt(worthAsking(lineage(), silent, pool));
  return setSparesApart(seen(), hosts, pool);
}
