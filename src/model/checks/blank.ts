import type { Finding } from '../errors.js';
import type { BlankHost } from '../joining.js';
import { encryptionDropped } from '../kubeadm/hand-edits.js';
import { listOf } from '../units.js';
import { minorRank } from '../versions.js';

/** What was found on a blank host and on its sponsor. */
export interface BlankEvidence {
  /** By program. One that is missing has an empty version. */
  versions: Record<string, string>;
  traces: string[];
  /** Shared files that the sponsor does not have. */
  notOnSponsor: string[];
  /** Shared files that the host has, with other contents. */
  differing: string[];
  /** Required files that the host does not have. */
  missing: string[];
}

type Subject = Pick<BlankHost, 'host' | 'sponsor' | 'recipe' | 'halfJoined'>;

function checkPrograms({ host, sponsor, recipe }: Subject, { versions }: BlankEvidence): Finding[] {
  const remedy = "Install the cluster's minor version there.";
  return Object.entries(versions).flatMap(([program, version]): Finding[] => {
    if (version === '') return [{ code: 'UTILITY_MISSING', host, message: `It has no ${program}.`, remedy }];
    if (recipe.version === undefined || minorRank(version) === minorRank(recipe.version)) return [];
    const message = `It has ${program} ${version}, and ${sponsor} runs Kubernetes ${recipe.version}.`;
    return [{ code: 'VERSION_MISMATCH', host, message, remedy }];
  });
}

export function checkBlank(subject: Subject, evidence: BlankEvidence): Finding[] {
  const { host, sponsor, recipe, halfJoined } = subject;
  const { traces, notOnSponsor, differing, missing } = evidence;
  const findings = checkPrograms(subject, evidence);
  if (traces.length > 0 && !halfJoined) {
    findings.push({
      code: 'HOST_IN_USE',
      host,
      message: `It belongs to a cluster, or did: it has ${listOf(traces)}.`,
      remedy:
        'Check the address. Put back any manifest that was moved away, or else run `kubeadm reset` there yourself.',
    });
  } else if (differing.length > 0) {
    const message = `It has its own ${listOf(differing)}, unlike that of ${sponsor}.`;
    findings.push({ code: 'HOST_IN_USE', host, message, remedy: 'Check the address, or move that away.' });
  }
  const impossible = (message: string, remedy: string): number =>
    findings.push({ code: 'JOIN_IMPOSSIBLE', host, message, remedy });
  if (recipe.endpoint === undefined) {
    impossible(
      'The cluster has no controlPlaneEndpoint, and without one kubeadm joins no server.',
      "Set one in the ConfigMap kubeadm-config, and add it to the API servers' certificates.",
    );
  }
  if (recipe.dropsEncryption) findings.push(encryptionDropped(sponsor, { hasSpec: false }));
  if (notOnSponsor.length > 0) {
    impossible(
      `${sponsor} has no ${listOf(notOnSponsor)} to give it.`,
      'Put that back. With an external certificate authority, join the host by hand.',
    );
  }
  if (missing.length > 0) {
    impossible(`It has no ${listOf(missing)}, which the API server reads.`, `Copy that from ${sponsor}.`);
  }
  return findings;
}
