import { createPrivateKey } from 'node:crypto';
import { parseCertificates } from '../local/pem.js';

/** Whether the key is that of any certificate in the text. Text that is no key matches none. */
export function keyMatches(certPem: string, keyPem: string): boolean {
  try {
    const key = createPrivateKey(keyPem);
    return parseCertificates(certPem).some((certificate) => certificate.checkPrivateKey(key));
  } catch {
    return false;
  }
}

/** Whether the first certificate was signed by any of those in `caPem`. */
export function isIssuedBy(certPem: string, caPem: string): boolean {
  const [certificate] = parseCertificates(certPem);
  return parseCertificates(caPem).some((ca) => certificate?.checkIssued(ca) && certificate.verify(ca.publicKey));
}
