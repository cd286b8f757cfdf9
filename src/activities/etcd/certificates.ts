import { randomUUID, X509Certificate } from 'node:crypto';
import { refuseIfAny, type Finding } from '../../model/errors.js';
import type { HostShell } from '../ssh/shell.js';

const PRINT_FILES = `boundary=$1; shift
for file; do [ -f "$file" ] && cat <"$file" 2>/dev/null; printf '%s' "$boundary"; done`;

/** The text of each file, in one round trip. It is empty for a file that is missing or unreadable. */
export async function readHostFiles(shell: HostShell, files: string[]): Promise<Map<string, string>> {
  if (files.length === 0) return new Map();
  const boundary = randomUUID();
  const { stdout } = await shell.run(PRINT_FILES, { args: [boundary, ...files] });
  const texts = stdout.split(boundary);
  return new Map(files.map((file, index) => [file, texts[index] ?? '']));
}

/** The certificates in PEM text. Keys, comments and damaged blocks are passed over, as etcd passes over them. */
export function parseCertificates(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      return [];
    }
  });
}

export interface Validity {
  file: string;
  notBefore: string;
  notAfter: string;
}

/** When each file is valid: a chain as long as its first certificate, a bundle of CAs as long as its longest-lived. */
export async function readCertificates(shell: HostShell, files: string[]): Promise<Validity[]> {
  const texts = await readHostFiles(shell, files);
  const findings: Finding[] = [];
  const validities = files.flatMap((file) => {
    const text = texts.get(file) ?? '';
    const certificate = decisive(parseCertificates(text));
    if (certificate) {
      const iso = (time: string): string => new Date(time).toISOString();
      return { file, notBefore: iso(certificate.validFrom), notAfter: iso(certificate.validTo) };
    }
    findings.push({
      code: 'CERTIFICATE_UNREADABLE',
      host: shell.host,
      message: `${file} ${text === '' ? 'is missing, empty or unreadable' : 'holds no PEM certificate'}.`,
      remedy: "etcd cannot start without it. Put it back, or correct its path in etcd's settings.",
    });
    return [];
  });
  refuseIfAny(findings);
  return validities;
}

function decisive(certificates: X509Certificate[]): X509Certificate | undefined {
  if (!certificates[0]?.ca) return certificates[0];
  return certificates.toSorted((a, b) => Date.parse(b.validTo) - Date.parse(a.validTo))[0];
}
