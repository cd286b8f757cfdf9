import { Counter, Gauge, Histogram } from 'prom-client';
import type { OperationEnd } from '../../model/alerts.js';

const labelNames = ['cluster', 'kind', 'outcome'];

/** Registers the metrics of operations, and gives the function that counts one. */
export function operationMetrics(): (end: OperationEnd) => void {
  const count = new Counter({ name: 'refloat_operations_total', help: 'Operations ended on this worker.', labelNames });
  const durations = new Histogram({
    name: 'refloat_operation_duration_seconds',
    help: 'How long they took.',
    labelNames,
    buckets: [1, 5, 15, 60, 300, 900, 3600],
  });
  // A counter first appears at 1, so `increase` misses the first failure. This does not.
  const ended = new Gauge({ name: 'refloat_operation_timestamp_seconds', help: 'When the last ended.', labelNames });
  return ({ durationMs, ...labels }) => {
    count.inc(labels);
    durations.observe(labels, durationMs / 1000);
    ended.setToCurrentTime(labels);
  };
}
