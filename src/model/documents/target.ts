import type { z } from 'zod';
import { RefloatError, refuseIfAny } from '../errors.js';
import { asKubeadmCluster, hostedIn, hostedTargetOf } from '../hosted/target.js';
import type { AnyCluster, Document, Target } from '../resources.js';
import { clusterProblems, duplicateNames } from './consistency.js';
import { inspectDocuments } from './inspect.js';
import { placeProblems } from './problem.js';
import { explainIssues } from './schema.js';
import { clustersIn, etcdClusterOf, targetOf } from './selection.js';
import { quoted, suggestOneOf } from './suggest.js';

/** The value as the schema reads it. `what` names it in findings, as in `options`. */
export function checkAgainst<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new RefloatError(placeProblems(explainIssues(schema, value, result.error.issues), () => what));
}

/** Checks documents that came as plain JSON, and reports every problem at once, but for the codes in `tolerated`. */
export function checkDocuments(raw: unknown[], tolerated: string[] = []): Document[] {
  const { documents, problems } = inspectDocuments(raw, tolerated);
  refuseIfAny(placeProblems(problems, ({ path }) => (path.length > 0 ? `documents[${path[0]}]` : 'documents')));
  return documents;
}

/** An etcd that a Cluster refers to is part of that one, and is chosen only by name. */
export function chooseCluster(all: AnyCluster[], name: string | undefined): AnyCluster {
  const isPart = (one: AnyCluster): boolean => all.some((other) => other !== one && etcdClusterOf(other, all) === one);
  const clusters = name === undefined ? all.filter((one) => !isPart(one)) : all;
  const names = clusters.map(({ metadata }) => metadata.name);
  if (name === undefined && clusters.length > 1) {
    throw new RefloatError({
      code: 'CLUSTER_AMBIGUOUS',
      message: `The documents describe ${clusters.length} clusters.`,
      remedy: `Name one of: ${names.join(', ')}.`,
    });
  }
  const cluster = name === undefined ? clusters[0] : clusters[names.indexOf(name)];
  if (cluster) return cluster;
  throw new RefloatError({
    code: 'CLUSTER_UNKNOWN',
    message: `The documents describe no cluster${name === undefined ? '' : ` named ${quoted(name)}`}.`,
    remedy:
      names.length > 0
        ? suggestOneOf(name ?? '', names)
        : 'Add a Cluster or an EtcdCluster, or let `refloat init` write one.',
  });
}

/** The cluster's name may be left out when there is only one. */
export function resolveTarget(documents: Document[], clusterName?: string): Target {
  const cluster = chooseCluster([...clustersIn(documents), ...hostedIn(documents).map(asKubeadmCluster)], clusterName);
  const hosted = hostedIn(documents).find(({ metadata }) => metadata === cluster.metadata);
  const problems = [...duplicateNames(documents), ...clusterProblems(hosted ?? cluster, documents)];
  refuseIfAny(placeProblems(problems, ({ document }) => `${document.kind} ${document.metadata.name}`));
  return hosted ? hostedTargetOf(hosted, documents) : targetOf(cluster, documents);
}
