// A hosted cluster's record and permit, in one ConfigMap. Every write names the version that it read.
import { RefloatError } from '../../model/errors.js';
import {
  firstHostedRecord,
  hostedRecordSchema,
  type HostedRecord,
  type HostedSeat,
  type Site,
} from '../../model/hosted/record.js';
import { nameWithKind, type KubeObject } from '../../model/kube-object.js';
import { ANNOTATIONS, LABELS } from '../../model/management/names.js';
import { busyFinding, permitSchema, type Permit } from '../../model/permit.js';
import { KINDS, labelsOf, managed } from '../../modules/objects.js';
import { hasStatus } from '../management-api/api.js';
import { management } from '../management-api/connection.js';

export interface Ledger {
  record?: HostedRecord;
  permit?: Permit;
}

const configMapOf = (site: Site): KubeObject => managed(KINDS.configMap, site, 'refloat', {});

export function requireOurs(site: Site, object: KubeObject | undefined): void {
  if (object === undefined || object.metadata.labels?.[LABELS.hosted] === site.name) return;
  throw new RefloatError({
    code: 'OBJECT_TAKEN',
    message: `The ${nameWithKind(object)} was not made for ${site.name}, and is left as it is.`,
    remedy: 'Delete it, or give the HostedCluster another name.',
  });
}

function parse(site: Site, stored: KubeObject | undefined): Ledger {
  requireOurs(site, stored);
  const { record, permit } = (stored?.data ?? {}) as Record<string, string | undefined>;
  try {
    return {
      record: stored && hostedRecordSchema.parse(JSON.parse(record ?? '')),
      permit: permit === undefined ? undefined : permitSchema.parse(JSON.parse(permit)),
    };
  } catch {
    throw new RefloatError({
      code: 'HOSTED_RECORD_DAMAGED',
      message: `The ${nameWithKind(stored!)} is damaged, or of a later Refloat.`,
      remedy:
        "Upgrade Refloat, or put it back as it was. If you delete it, it is made again from the API server's Deployment.",
    });
  }
}

/** Without this, a deleted ConfigMap would start the cluster again under a new prefix, and empty. */
async function recover(site: Site): Promise<HostedRecord | undefined> {
  const deployment = await management.get(managed(KINDS.deployment, site, 'api', {}));
  requireOurs(site, deployment);
  const text = deployment?.metadata.annotations?.[ANNOTATIONS.record];
  if (text === undefined || deployment?.metadata.deletionTimestamp) return undefined;
  const { clusterId, fixed, generation } = JSON.parse(text) as Pick<HostedRecord, 'clusterId' | 'fixed'> & {
    generation: string;
  };
  return {
    ...firstHostedRecord(clusterId, fixed),
    hasAuthority: true,
    hasApi: true,
    isRecovered: true,
    data: { generation },
  };
}

export async function readLedger(site: Site): Promise<Ledger & { isStored: boolean }> {
  const { record, permit } = parse(site, await management.get(configMapOf(site)));
  return { record: record ?? (await recover(site)), permit, isStored: record !== undefined };
}

/** `change` gives nothing to leave it as it is. */
async function update(site: Site, change: (ledger: Ledger) => Ledger | undefined): Promise<void> {
  for (;;) {
    const stored = await management.get(configMapOf(site));
    const changed = change(parse(site, stored));
    if (changed === undefined) return;
    const { metadata, ...rest } = stored ?? configMapOf(site);
    const data = { record: JSON.stringify(changed.record), permit: changed.permit && JSON.stringify(changed.permit) };
    const object = {
      ...rest,
      metadata: { ...metadata, labels: { ...metadata.labels, ...labelsOf(site, 'record') } },
      data,
    };
    try {
      if (await (stored ? management.replace(object) : management.create(object))) return;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
  }
}

function requireHolder({ site, operation }: HostedSeat, { permit }: Ledger): void {
  if (permit?.operation === operation) return;
  const message = `${operation} no longer holds ${site.name}.`;
  throw new RefloatError({ code: 'PERMIT_LOST', message, remedy: 'See with `refloat ops list` what has taken over.' });
}

export async function confirmPermit(seat: HostedSeat): Promise<void> {
  requireHolder(seat, parse(seat.site, await management.get(configMapOf(seat.site))));
}

export interface Taking {
  site: Site;
  permit: Permit;
  /** The operation whose permit may be taken over. */
  earlier?: string;
  /** For when there is none. */
  record: HostedRecord;
}

/** Gives the record as it stands once the permit is held. */
export async function takePermit({ site, permit, earlier, record }: Taking): Promise<HostedRecord> {
  let current = record;
  await update(site, (ledger) => {
    if (ledger.permit && ![permit.operation, earlier].includes(ledger.permit.operation))
      throw new RefloatError(busyFinding(site.name, ledger.permit, 'running'));
    return { record: (current = ledger.record ?? record), permit };
  });
  return current;
}

export function writeRecord(seat: HostedSeat, record: HostedRecord): Promise<void> {
  return update(seat.site, (ledger) => (requireHolder(seat, ledger), { ...ledger, record }));
}

export function releasePermit({ site, operation }: HostedSeat): Promise<void> {
  return update(site, ({ record, permit }) => (permit?.operation === operation ? { record } : undefined));
}

export async function deleteRecord(seat: HostedSeat): Promise<void> {
  const stored = await management.get(configMapOf(seat.site));
  if (stored === undefined) return;
  requireHolder(seat, parse(seat.site, stored));
  await management.remove(stored);
}
