import { X509Certificate } from 'node:crypto';
import type { Validity } from '../../model/certificates/inventory.js';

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

/** A chain is valid as long as its first certificate, and a bundle of CAs as long as its longest-lived. */
export function validityOf(file: string, pem: string): Validity | undefined {
  const certificate = decisive(parseCertificates(pem));
  const iso = (time: string): string => new Date(time).toISOString();
  return certificate && { file, notBefore: iso(certificate.validFrom), notAfter: iso(certificate.validTo) };
}

function decisive(certificates: X509Certificate[]): X509Certificate | undefined {
  if (!certificates[0]?.ca) return certificates[0];
  return certificates.toSorted((a, b) => Date.parse(b.validTo) - Date.parse(a.validTo))[0];
}

export function firstCertificateSha256(pem: string): string | undefined {
  return parseCertificates(pem)[0]?.fingerprint256;
}
