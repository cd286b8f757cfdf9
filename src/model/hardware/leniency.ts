import type { Placed } from './facts.js';
import { asWarning, type HardwareFinding } from './findings.js';

/** New programs need room, and the kubelet must start again. A failure to look has no check, and always counts. */
const BREAKS_AN_UPGRADE = ['space', 'os', 'cgroups', 'swap', 'clock'];

/** What stands in the way of `apply`. No BMC does, nor what a running host has lived with so far. */
export function forApply(findings: HardwareFinding[], placed: Placed[]): HardwareFinding[] {
  const staying = new Set<string | undefined>(
    placed.filter(({ stays }) => stays).map(({ host }) => host.metadata.name),
  );
  return findings.map((finding) => {
    const { check, host } = finding;
    const isHarmless = check !== undefined && staying.has(host) && !BREAKS_AN_UPGRADE.includes(check);
    return check === 'bmc' || isHarmless ? asWarning(finding) : finding;
  });
}
