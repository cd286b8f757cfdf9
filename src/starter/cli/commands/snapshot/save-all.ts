import { loadDocuments } from '../../../../activities/local/documents.js';
import { clustersIn, etcdClusterOf } from '../../../../model/documents/selection.js';
import { resolveTarget } from '../../../../model/documents/target.js';
import { findingsOf, RefloatError } from '../../../../model/errors.js';
import { asKubeadmCluster, hostedIn } from '../../../../model/hosted/target.js';
import { EXIT_CODES, type OptionsOf, type Outcome, type Report } from '../../../../model/operation.js';
import type { AnyCluster, Document } from '../../../../model/resources.js';
import { countOf } from '../../../../model/units.js';
import type { OperationFlags } from '../../flags/common.js';
import { runOperation } from '../../operations/run.js';
import { emit, indent, note } from '../../output.js';
import { paragraphs, renderReport } from '../../views/report.js';

/** A Cluster and its external etcd hold the same data, so one store between them is enough. */
function clustersToSave(documents: Document[]): string[] {
  const all = [...clustersIn(documents), ...hostedIn(documents).map(asKubeadmCluster)];
  if (all.length === 0) return [resolveTarget(documents).name];
  const holderOf = (cluster: AnyCluster): AnyCluster => etcdClusterOf(cluster, all) ?? cluster;
  const isCovered = (one: AnyCluster): boolean =>
    all.some((other) => other.spec.backup && holderOf(other) === holderOf(one));
  return all.filter((one) => one.spec.backup ?? !isCovered(one)).map(({ metadata }) => metadata.name);
}

/** For a cluster whose workflow never began. */
function reportOfError(cluster: string, error: unknown): Report {
  const findings = findingsOf(error);
  const outcome = error instanceof RefloatError ? 'refused' : 'stopped';
  const about = { version: 1, operation: '', kind: 'snapshotSave', cluster } as const;
  const code = findings[0]?.code ?? 'UNEXPECTED';
  return { ...about, outcome, code, summary: 'No snapshot was saved.', hosts: [], findings, next: [] };
}

/** "Refused" promises that nothing was touched, so it takes every cluster to be. */
function outcomeOf(reports: Report[]): Outcome {
  const outcomes = new Set(reports.map(({ outcome }) => outcome));
  if (outcomes.has('stopped')) return 'stopped';
  return outcomes.size === 1 ? (reports[0]?.outcome ?? 'failed') : 'failed';
}

const render = (report: Report): string => `${report.cluster}:\n${indent(renderReport(report))}`;

/** Runs `snapshot save --all`. */
export async function saveAll(flags: OperationFlags, options: OptionsOf<'snapshotSave'>): Promise<void> {
  const clusters = clustersToSave(await loadDocuments(flags.file));
  const reports: Report[] = [];
  for (const cluster of clusters) {
    const report = await runOperation('snapshotSave', cluster, flags, options, { keepsReport: true }).catch(
      (error: unknown) => reportOfError(cluster, error),
    );
    if (report) reports.push(report);
    // A signal means the whole command.
    if (report?.code === 'OPERATION_DETACHED' || report?.code === 'CANCELLED') break;
  }

  const done = reports.filter(({ outcome }) => outcome === 'done');
  const others = reports.filter(({ outcome }) => outcome !== 'done');
  const outcome = outcomeOf(reports);
  const summary = `Done for ${done.length} of ${countOf(clusters.length, 'cluster')}.`;
  const findings = reports.flatMap((report) => report.findings);
  process.exitCode = EXIT_CODES[outcome];
  emit(
    flags,
    { version: 1, outcome, code: others[0]?.code ?? 'OK', summary, hosts: [], findings, next: [], clusters: reports },
    paragraphs(...done.map(render), others.length === 0 && summary),
  );
  if (others.length > 0) note(paragraphs(...others.map(render), summary));
}
