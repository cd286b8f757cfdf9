import type { X509Certificate } from 'node:crypto';
import type { Place, Places } from '../../distributions/certificates.js';
import type { Discovered, Role } from '../../distributions/distribution.js';
import { leafFiles } from '../../distributions/etcd/leaves.js';
import { findPaths, readFiles, type HostFile } from '../../distributions/host/probe.js';
import { distributionOf } from '../../distributions/index.js';
import type { Certificate, HostCertificates, Inventory } from '../../model/certificates/inventory.js';
import { findingsOf, type Finding } from '../../model/errors.js';
import type { Layout } from '../../model/kubernetes.js';
import type { Host } from '../../model/resources.js';
import { hasCode } from '../etcd/failures.js';
import { discoverServer, expecting, withProbe } from '../hosts/discovery.js';
import { readKubeconfig } from '../kubernetes/kubeconfig.js';
import { parseCertificates, validityOf } from '../local/pem.js';
import { persist } from '../patience.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';

/** Keeps a jump host, and the worker's open files, within their limits. */
const HOSTS_AT_ONCE = 25;

export interface InventoryRequest {
  hosts: Host[];
  role: Role;
  layout: Layout;
}

/** The X.509 form stays within an activity. */
export interface Found {
  certificate: Certificate;
  x509: X509Certificate;
}

function describeCertificate(file: string, pem: string, place: Place): Found | undefined {
  const [x509] = parseCertificates(pem);
  const validity = validityOf(file, pem);
  if (!x509 || !validity) return undefined;
  const { renewable = false } = place;
  const kind = place.kind ?? (place.isKubeconfig ? 'kubeconfig' : x509.ca ? 'authority' : 'leaf');
  const certificate: Certificate = {
    ...validity,
    kind,
    subject: /^CN=(.*)$/m.exec(x509.subject ?? '')?.[1] ?? '',
    renewable: kind !== 'authority' && (renewable instanceof RegExp ? renewable.test(x509.issuer) : renewable),
    ...(kind === 'authority' && place.signs && { signs: true }),
  };
  return { certificate, x509 };
}

export function locateOn(shell: HostShell, layout: Layout, server?: Discovered): Promise<Places> {
  const { certificates, workers } = distributionOf(layout);
  return expecting(shell, layout, async (probe) => {
    if (server === undefined) await workers?.discover(probe);
    const leaves = server?.etcd ? leafFiles(server.etcd) : [];
    const own = (await certificates?.locate(probe, layout, server)) ?? {
      places: leaves.map(({ file, required }) => ({ pattern: file, required, renewable: true })),
    };
    const ofEtcd = server?.etcd?.certificateFiles.map((pattern) => ({ pattern, required: true })) ?? [];
    return { ...own, places: [...own.places, ...ofEtcd] };
  });
}

function unreadable(host: string, file: string, problem: string): Finding {
  const remedy = 'Put it back from a backup, or have it issued again.';
  return { code: 'CERTIFICATE_UNREADABLE', host, message: `${file} ${problem}.`, remedy };
}

async function readOne(shell: HostShell, { path, text }: HostFile, place: Place): Promise<Found | Finding> {
  try {
    const pem = place.isKubeconfig ? (await readKubeconfig(shell, path)).cert : text;
    const problem = pem ? 'holds no PEM certificate' : 'is empty or unreadable';
    return describeCertificate(path, pem ?? '', place) ?? unreadable(shell.host, path, problem);
  } catch (error) {
    if (!hasCode(error, 'KUBECONFIG_UNREADABLE')) throw error;
    return findingsOf(error)[0]!;
  }
}

async function readPlaces(shell: HostShell, places: Place[]): Promise<{ found: Found[]; problems: Finding[] }> {
  const patterns = places.map(({ pattern }) => pattern);
  const matches = await withProbe(shell, (probe) => readFiles(probe, patterns));
  const found: Found[] = [];
  const problems: Finding[] = [];
  const visited = new Set<string>();
  for (const [index, place] of places.entries()) {
    const files = matches[index] ?? [];
    if (files.length === 0 && place.required && !visited.has(place.pattern)) {
      visited.add(place.pattern);
      problems.push(unreadable(shell.host, place.pattern, 'is missing'));
    }
    for (const file of files.filter(({ path }) => !visited.has(path))) {
      visited.add(file.path);
      const one = await readOne(shell, file, place);
      if ('code' in one) {
        // Anything else in those folders may be the operator's own.
        if (place.required || place.renewable) problems.push(one);
      } else if (!found.some((other) => isSameKubeletCertificate(one, other))) found.push(one);
    }
  }
  return { found, problems };
}

/** A kubelet's kubeconfig usually only names the file that is listed already. */
function isSameKubeletCertificate(one: Found, other: Found): boolean {
  return one.certificate.kind === 'kubelet-client' && one.x509.fingerprint256 === other.x509.fingerprint256;
}

/** Reads only files and the clock, so it works while the cluster is down. */
export async function inspectHost(
  shell: HostShell,
  host: Host,
  role: Role,
  layout: Layout,
): Promise<{ summary: HostCertificates; found: Found[] }> {
  const server = role === 'server' ? await discoverServer(shell, host, layout) : undefined;
  const { places, program, keys = [] } = await locateOn(shell, layout, server);
  const [{ found, problems }, presentKeys, date] = await Promise.all([
    readPlaces(shell, places),
    withProbe(shell, (probe) => findPaths(probe, keys)),
    shell.run('date +%s'),
  ]);
  const summary = {
    host: shell.host,
    clock: Number(date.stdout) * 1000,
    certificates: found.map(({ certificate }) => certificate),
    problems,
    program,
    missingKeys: keys.filter((key) => !presentKeys.flat().includes(key)),
  };
  return { summary, found };
}

/** A host that stays out of reach for `patienceMs` is a finding in the result. */
export async function takeInventory(
  pool: SshPool,
  { hosts, role, layout }: InventoryRequest,
  patienceMs = 0,
  signal?: AbortSignal,
): Promise<Inventory> {
  const results: (HostCertificates | Finding)[] = [];
  const queue = hosts.entries();
  async function work(): Promise<void> {
    for (const [index, host] of queue) {
      signal?.throwIfAborted();
      results[index] = await persist(() => inspectHost(pool.shell(host), host, role, layout), patienceMs, signal).then(
        ({ summary }) => summary,
        (error: unknown) => ({ ...findingsOf(error)[0]!, host: host.metadata.name }),
      );
    }
  }
  await Promise.all(Array.from({ length: HOSTS_AT_ONCE }, work));
  return {
    seen: results.filter((one) => 'certificates' in one),
    unseen: results.filter((one) => 'code' in one),
  };
}
