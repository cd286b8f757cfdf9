import { formatBytes } from '../../../model/units.js';
import type { Step } from '../../operations/timeline.js';
import { printable } from '../output.js';

function formatElapsed(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds) / 1000;
  if (seconds < 60) return `${seconds.toFixed(1)}s`;
  return `${Math.floor(seconds / 60)}m${String(Math.floor(seconds % 60)).padStart(2, '0')}s`;
}

function describeTransfer({ progress, status }: Step): string | undefined {
  if (!progress || status !== 'running') return undefined;
  const { bytes, total } = progress;
  if (!total) return formatBytes(bytes);
  return `${formatBytes(bytes)} of ${formatBytes(total)}, ${Math.floor((100 * bytes) / total)}%`;
}

/** One line, such as `etcd-2: copy the snapshot (3.2s, 310.0 MiB of 1.0 GiB, 30%)`. */
export function describeStep(step: Step): string {
  const elapsed = formatElapsed((step.endedAt ?? Date.now()) - step.startedAt);
  const details = [elapsed, describeTransfer(step), step.retrying && `trying again after: ${step.retrying}`];
  return printable(`${step.summary} (${details.filter(Boolean).join(', ')})`).replace(/\s+/g, ' ');
}

export function plainStepLine(step: Step): string {
  return `${step.status.padEnd(9)} ${describeStep(step)}`;
}
