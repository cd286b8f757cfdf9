import { hostsIn } from '../../../model/documents/selection.js';
import type { Finding } from '../../../model/errors.js';
import { authorityOf, checkNotForeign, servesAt } from '../../../model/hardware/belonging.js';
import type { Placed, Role } from '../../../model/hardware/facts.js';
import { inReadingOrder, isError, summarise } from '../../../model/hardware/findings.js';
import { forApply } from '../../../model/hardware/leniency.js';
import { Rules } from '../../../model/hardware/rules.js';
import { unknownHost } from '../../../model/situation.js';
import { nameOf } from '../../../model/spares.js';
import type { Operation } from '../../engine/operation.js';
import { checkBmcs, gather, judge, lookFor, withFacts } from './examine.js';

export interface HardwareRequest {
  joining: { host: string; role: Role }[];
  staying: { host: string; role: Role }[];
  creates: boolean;
}

/** The checks before a create, a scale-up or an upgrade. Counting hosts and fetching programs are the caller's. */
export async function checkHardware(
  operation: Pick<Operation, 'asWritten' | 'documents' | 'step'>,
  { joining, staying, creates }: HardwareRequest,
): Promise<{ errors: Finding[]; warnings: string[] }> {
  const { cluster, hosts, workers, pool } = operation.asWritten;
  const known = [...hosts, ...workers, ...(pool?.unselected ?? []), ...hostsIn(operation.documents)];
  const placed = [...joining, ...staying].map(({ host: name, role }, index): Placed => {
    const host = known.find((one) => nameOf(one) === name);
    if (host === undefined) throw unknownHost(name, [...new Set(known.map(nameOf))]);
    return { host, role, stays: index >= joining.length };
  });
  const rules = new Rules(cluster);
  const [{ facts, failures }, ofBmcs] = await Promise.all([
    gather(
      operation,
      placed.map((one) => lookFor(one, rules, !one.stays)),
    ),
    checkBmcs(
      operation,
      placed.map(({ host }) => host),
      rules,
    ),
  ]);

  const seen = withFacts(placed, facts);
  // An earlier attempt may have got part of the way, and its ports and API are then the cluster's own.
  const endpoint = rules.kubernetes?.controlPlane.endpoint;
  const servers = seen.filter(
    ({ role, stays, facts: { node } }) =>
      role === 'controlPlane' && node && (stays || (creates && servesAt(node, endpoint))),
  );
  const authority = authorityOf(servers.map((one) => one.facts));
  const all = seen.map((one) => ({
    ...one,
    stays: one.stays || (authority !== undefined && one.facts.node?.authority === authority),
  }));
  const judged = await judge(operation, all, rules, creates && authority === undefined);
  const foreign = all.flatMap((one) => (one.stays || one.role === 'etcd' ? [] : checkNotForeign(one.facts, authority)));

  const findings = inReadingOrder(forApply([...failures, ...ofBmcs, ...foreign, ...judged], placed));
  return { errors: findings.filter(isError), warnings: summarise(findings.filter((one) => !isError(one))) };
}
