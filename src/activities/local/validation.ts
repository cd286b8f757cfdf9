import { accessSync, constants, statSync } from 'node:fs';
import { formatPath, type Problem } from '../../model/documents/problem.js';
import { referencesIn } from '../../model/documents/references.js';
import { clustersIn, targetOf } from '../../model/documents/selection.js';
import { quoted } from '../../model/documents/suggest.js';
import type { Finding } from '../../model/errors.js';
import type { Document, Reference } from '../../model/resources.js';
import { loadFile } from './documents.js';
import { resourceSource } from './resource-source.js';

export interface Validation {
  documents: Document[];
  clusters: { name: string; hosts: string[] }[];
  /** Not errors, because the worker that runs an operation may be another machine, with other files. */
  warnings: Finding[];
}

function fileFault(file: string): string | undefined {
  try {
    accessSync(file, constants.R_OK);
    return statSync(file).isDirectory() ? 'is a folder' : undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'does not exist' : 'cannot be read';
  }
}

function referenceFault({ file, env }: Reference): [fault: string, remedy: string] | undefined {
  if (file !== undefined) {
    const fault = fileFault(file);
    return fault ? [`names ${file}, which ${fault}`, 'Correct the path, unless a worker elsewhere has it.'] : undefined;
  }
  if (env === undefined && resourceSource()) return undefined;
  if (env === undefined) return ['is a secretRef, which only Kubernetes can resolve', 'Use a file or env.'];
  return process.env[env]
    ? undefined
    : [`names the variable ${env}, which is not set`, 'Export it where Refloat runs.'];
}

/** Hosts often share one key, so each thing that is missing is reported once. */
function unresolvedReferences(documents: Document[]): Problem[] {
  const seen = new Set<string>();
  return referencesIn(documents).flatMap(({ path, reference }) => {
    if (seen.has(JSON.stringify(reference))) return [];
    seen.add(JSON.stringify(reference));
    const [fault, remedy] = referenceFault(reference) ?? [];
    return remedy
      ? [{ code: 'REFERENCE_UNRESOLVED', path, message: `${formatPath(path.slice(1))} ${fault}.`, remedy }]
      : [];
  });
}

/** A slip in a label leaves a member out of its cluster without any error. */
function unselectedHosts(documents: Document[], selected: Set<string>): Problem[] {
  return documents.flatMap(({ kind, metadata }, index) => {
    if (kind !== 'Host' || selected.has(metadata.name)) return [];
    return {
      code: 'HOST_UNSELECTED',
      path: [index, 'metadata', 'labels'],
      message: `no cluster selects the Host ${quoted(metadata.name)}.`,
      remedy: "If it is part of one, give it the labels of that cluster's hostSelector.",
    };
  });
}

/** Checks a file, and what it refers to on this machine. */
export async function validateFile(file: string): Promise<Validation> {
  const { documents, place } = await loadFile(file);
  const clusters = clustersIn(documents).map((cluster) => {
    const { name, hosts, workers } = targetOf(cluster, documents);
    return { name, hosts: [...hosts, ...workers].map(({ metadata }) => metadata.name) };
  });
  const selected = new Set(clusters.flatMap(({ hosts }) => hosts));
  const warnings = place([...unresolvedReferences(documents), ...unselectedHosts(documents, selected)]);
  return { documents, clusters, warnings };
}
