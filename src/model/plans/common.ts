import { describeCluster } from '../describe.js';
import type { Wave } from '../instruction.js';
import type { Plan } from '../operation.js';
import { describePermit } from '../permit.js';
import { faultTolerance } from '../quorum.js';
import { settlementOf, type Situation } from '../situation.js';
import { countOf } from '../units.js';

export function stepsOn(host: string, waves: Wave[]): string[] {
  return waves.flat().flatMap((step) => (step.host === host ? [step.instruction.name] : []));
}

export function clusterNow({ members, record }: Situation): Plan['facts'][number] {
  return { label: 'Cluster now', value: describeCluster(members, record) };
}

export function afterwards(names: string[]): Plan['facts'][number] {
  const tolerated = faultTolerance(names.length);
  const tolerance = tolerated === 0 ? 'no failure' : countOf(tolerated, 'failure');
  return {
    label: 'Afterwards',
    value: `${countOf(names.length, 'member')} (${names.join(', ')}), tolerating ${tolerance}`,
  };
}

export function takeOverWarnings(situation: Situation): string[] {
  const permit = situation.members.find((member) => member.permit)?.permit;
  const warnings = permit ? [`This takes over from ${describePermit(permit)}, and ends its running steps.`] : [];
  const settlement = settlementOf(situation);
  if (settlement === undefined) return warnings;
  const { operation } = settlement.entry;
  return [
    ...warnings,
    settlement.action === 'keep'
      ? `${operation} ended after starting its restored data, which now counts as the cluster's data.`
      : `${operation} ended halfway. Whatever it set aside is put back first, with those members stopped.`,
  ];
}
