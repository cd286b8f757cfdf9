import { checkCredentials, checkFits } from '../checks/snapshot.js';
import { hostsBesides } from '../documents/selection.js';
import type { Finding } from '../errors.js';
import type { Plan } from '../operation.js';
import { quorumOf } from '../quorum.js';
import { describeRenames, rewrite } from '../site/renames.js';
import type { Newcomer, Relocation } from '../site/site.js';
import type { Situation } from '../situation.js';
import type { SnapshotSource } from '../source.js';
import { listOf } from '../units.js';
import { afterwards } from './common.js';
import { restorePlan } from './restore.js';

/** A new cluster id does not fence clients, so the old members must not be able to serve beside the new. */
export function checkOldSiteIsDown({ survivors, members }: Relocation, fenced: boolean): Finding[] {
  if (fenced || survivors.length < quorumOf(members)) return [];
  return [
    {
      code: 'QUORUM_LEFT_OUT',
      message: `etcd still answers at the old address of ${survivors.join(', ')}, and could take writes beside the restored cluster.`,
      remedy: 'Power the old hosts off or cut them off from clients. If they are cut off, say so with --fenced.',
    },
  ];
}

/** The restore's checks that the saved settings answer. The new hosts' versions are checked as they are looked at. */
export function checkSavedSettings(
  { target }: Situation,
  source: SnapshotSource,
  { newcomers }: Relocation,
): Finding[] {
  const members = newcomers.flatMap(({ host, saved: { etcd } }) =>
    etcd ? { host, settings: { ...etcd, version: '' } } : [],
  );
  return [...checkCredentials({ target, members }, source), ...members.flatMap((member) => checkFits(member, source))];
}

function stepsOf({ saved, newAccount, hostname }: Newcomer, { hasFiles, authority }: Relocation): string[] {
  const node = saved.kubernetes?.nodeName;
  return [
    ...(newAccount ? [`add the account ${newAccount}`] : []),
    `write the ${hasFiles ? 'files' : 'settings'} of ${saved.host}, which was at ${saved.address}, and set aside any that they replace`,
    ...(authority ? ['reissue its certificates'] : []),
    ...(node && node !== hostname.toLowerCase() ? [`take over the Node ${node}, whose name it keeps`] : []),
    ...(saved.etcd ? [`restore the data into ${saved.etcd.dataDir}`] : []),
    'start, now and at boot',
  ];
}

function warningsOf(
  { target }: Situation,
  { hasFiles, authority, endpoint, renames, survivors }: Relocation,
): string[] {
  const isKept = endpoint !== undefined && rewrite(endpoint, renames) === endpoint;
  return [
    survivors.length > 0
      ? `etcd still answers at the old address of ${survivors.join(', ')}. Keep clients off it.`
      : 'The old hosts are not stopped by this. If they can come back, keep them off: they would serve the old data.',
    !hasFiles &&
      "The backup is not encrypted, so it holds none of the servers' files. Settings that Refloat does not read, such as compaction, are lost.",
    authority === 'new' &&
      "The backup holds no key of the cluster's CA, so a new CA signs the servers' certificates. Clients must then trust it: see `refloat credentials`.",
    isKept && `The API's endpoint stays ${endpoint}. Point it at the new servers, or give another with --map.`,
    target.layout.distribution !== 'etcd' &&
      'What pods kept on the old hosts, as in local volumes, is not in the backup.',
  ].filter((warning) => typeof warning === 'string');
}

export function relocationPlan(
  situation: Situation,
  source: SnapshotSource,
  relocation: Relocation,
  lostKeys: string[],
): Plan {
  const { target, without } = situation;
  const { newcomers, renames, endpoint } = relocation;
  const workers = hostsBesides(target.workers, without).map(({ metadata }) => metadata.name);
  const { facts, ...plan } = restorePlan(situation, source, {
    hosts: newcomers.map((one) => ({ host: one.host, steps: stepsOf(one, relocation) })),
    facts: [],
    warnings: [...lostKeys, ...warningsOf(situation, relocation)],
  });
  return {
    ...plan,
    title: `Rebuild ${target.name} on other hosts, from ${source.name}`,
    facts: [
      ...facts.filter(({ label }) => label !== 'Cluster now' && label !== 'Afterwards'),
      { label: 'Addresses', value: describeRenames(renames) || 'the same as before' },
      ...(endpoint ? [{ label: 'API', value: rewrite(endpoint, renames) }] : []),
      afterwards(newcomers.filter(({ saved }) => saved.etcd).map(({ host }) => host)),
      ...(workers.length > 0
        ? [
            {
              label: 'Workers',
              value: `${listOf(workers)} joined afterwards if blank, or else pointed at the new servers`,
            },
          ]
        : []),
    ],
  };
}
