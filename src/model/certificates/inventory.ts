import type { Finding } from '../errors.js';
import { toMilliseconds } from '../units.js';

export interface Validity {
  file: string;
  notBefore: string;
  notAfter: string;
}

export const DEFAULT_NOTICE = '30d';

export interface Certificate extends Validity {
  /** A `kubeconfig` stands for the client certificate in it. */
  kind: 'authority' | 'leaf' | 'kubeconfig' | 'kubelet-client' | 'kubelet-serving';
  subject: string;
  /** Whether `certs renew` can replace it. */
  renewable: boolean;
  /** An authority that signs what is renewed. */
  signs?: true;
}

/** What a host's disk holds. None of it is secret. */
export interface HostCertificates {
  host: string;
  /** Milliseconds since 1970, by the host's clock. */
  clock: number;
  certificates: Certificate[];
  /** Files that should hold a certificate, and do not. */
  problems: Finding[];
  /** The program that renews them, where the host has it. */
  program?: string;
  /** Keys of authorities that renewing needs, and that are not on the host. */
  missingKeys: string[];
}

export interface Inventory {
  seen: HostCertificates[];
  /** One for each host that could not be looked at. */
  unseen: Finding[];
}

export type Standing = 'expired' | 'not yet valid' | 'expiring' | 'valid';

export function standingAt({ notBefore, notAfter }: Validity, clock: number, withinMs: number): Standing {
  const left = Date.parse(notAfter) - clock;
  if (left <= 0) return 'expired';
  // A host tells its time in whole seconds.
  if (Date.parse(notBefore) > clock + 1000) return 'not yet valid';
  return left <= withinMs ? 'expiring' : 'valid';
}

/** A kubelet replaces its client certificate long before the end, so only one that has failed to needs help. */
export function dueKubeletCertificates({ certificates, clock }: HostCertificates, withinMs: number): Certificate[] {
  return certificates.filter(
    (one) => one.kind.startsWith('kubelet') && one.renewable && standingAt(one, clock, withinMs) !== 'valid',
  );
}

export interface CertificateReport {
  version: 1;
  cluster: string;
  ok: boolean;
  within: string;
  hosts: {
    host: string;
    role: 'server' | 'worker';
    /** Absent when the host could not be looked at. */
    clock?: string;
    certificates: (Certificate & { standing: Standing; secondsLeft: number })[];
  }[];
  findings: Finding[];
}

/** A worker that is out of reach is reported, but is no reason to wake anybody. */
export function judgeCertificates(
  cluster: string,
  inventories: Record<'server' | 'worker', Inventory>,
  within: string,
): CertificateReport {
  const withinMs = toMilliseconds(within);
  const { server, worker } = inventories;
  const hosts = (['server', 'worker'] as const).flatMap((role): CertificateReport['hosts'] => [
    ...inventories[role].seen.map(({ host, clock, certificates }) => ({
      host,
      role,
      clock: new Date(clock).toISOString(),
      certificates: certificates.map((one) => ({
        ...one,
        standing: standingAt(one, clock, withinMs),
        secondsLeft: Math.floor((Date.parse(one.notAfter) - clock) / 1000),
      })),
    })),
    ...inventories[role].unseen.map(({ host = '' }) => ({ host, role, certificates: [] })),
  ]);
  const faults = [...server.unseen, ...[...server.seen, ...worker.seen].flatMap(({ problems }) => problems)];
  const allValid = hosts.every(({ certificates }) => certificates.every(({ standing }) => standing === 'valid'));
  const ok = allValid && faults.length === 0;
  return { version: 1, cluster, ok, within, hosts, findings: [...faults, ...worker.unseen] };
}
