// What the commands that look inside a snapshot share.
import type { Rules } from '../../../../activities/backups/encryption/configuration.js';
import { catalogOf } from '../../../../activities/snapshots/entries.js';
import { rulesIn, type ReaderSettings } from '../../../../activities/contents/object-reader.js';
import { resolveReference } from '../../../../activities/local/references.js';
import type { Filter } from '../../../../model/contents/filter.js';
import { Catalog } from '../../../../model/contents/items.js';
import type { SnapshotFacts } from '../../../../model/snapshot.js';
import type { SnapshotSource } from '../../../../model/source.js';
import { compareVersions } from '../../../../model/versions.js';

export interface LookFlags {
  file: string;
  only?: Filter;
  allowDbFile?: boolean;
  showSecrets?: boolean;
  encryptionConfig?: string;
  etcdPrefix?: string;
}

export function catalogFor({ etcdPrefix }: LookFlags, ...facts: SnapshotFacts[]): Catalog {
  return etcdPrefix === undefined
    ? catalogOf(...facts)
    : new Catalog(`/${etcdPrefix}`.replace(/^\/+/, '/').replace(/\/+$/, ''));
}

export async function configurationsIn({ encryptionConfig: file }: LookFlags): Promise<Rules[]> {
  return file === undefined ? [] : [rulesIn(await resolveReference({ file }, '--encryption-config'), file)];
}

export function readerSettings(
  configurations: Rules[],
  ...snapshots: Pick<SnapshotSource, 'facts' | 'manifest'>[]
): ReaderSettings {
  const versions = snapshots.flatMap(
    ({ facts, manifest }) => manifest?.kubernetes?.version ?? facts.kubernetes?.version ?? [],
  );
  return { configurations, kubernetesVersion: versions.sort(compareVersions).at(-1) };
}
