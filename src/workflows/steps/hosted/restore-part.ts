import type { Filter } from '../../../model/contents/filter.js';
import { begun, withHostedRequest } from '../../../model/hosted/record.js';
import { partialPlan } from '../../../model/plans/partial.js';
import type { SnapshotSource } from '../../../model/source.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { concludePart, findMissing, partOf, writePart } from '../restore/part.js';
import type { Tenancy } from './tenancy.js';

/** `restore --only`, through the hosted cluster's own API server. */
export async function restoreHostedPart(
  operation: Operation<'restore'>,
  tenancy: Tenancy,
  source: SnapshotSource,
  only: Filter,
): Promise<Conclusion> {
  const request = { ...partOf(operation, source, only), way: { site: tenancy.site } };
  const { tally, digest, host } = await findMissing(operation, request);
  const facts = [{ label: 'Taken', value: source.manifest?.createdAt ?? 'unknown, since it has no manifest' }];
  const setting = { cluster: tenancy.site.name, host, isByApi: true, facts, warnings: [] };
  if (!(await operation.agree(partialPlan(setting, source, request, tally)))) return PLANNED;

  const { requestId } = operation.options;
  const record = async (isDone: boolean): Promise<void> => {
    if (requestId !== undefined)
      await tenancy.note(withHostedRequest(tenancy.record, isDone ? requestId : begun(requestId)));
  };
  const written = await tenancy.hold(tenancy.record, () => writePart(operation, request, digest, record));
  return concludePart(operation, request, written);
}
