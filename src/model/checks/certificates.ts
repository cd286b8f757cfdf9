import type { Validity } from '../certificates/inventory.js';
import type { Finding } from '../errors.js';

/** `clock` is the host's own. */
export function checkValidity(host: string, certificates: Validity[], clock: number): Finding[] {
  return certificates.flatMap(({ file, notBefore, notAfter }): Finding[] => {
    if (Date.parse(notAfter) <= clock) {
      const remedy = 'Renew it first, with `refloat certs renew`: the cluster would not start with it.';
      return [
        { code: 'CERTIFICATE_EXPIRED', host, message: `The certificate ${file} expired at ${notAfter}.`, remedy },
      ];
    }
    if (Date.parse(notBefore) > clock + 1000) {
      const message = `The certificate ${file} is valid from ${notBefore}, which by the host's clock is still to come.`;
      return [{ code: 'CERTIFICATE_NOT_YET_VALID', host, message, remedy: "Set the host's clock, or reissue it." }];
    }
    return [];
  });
}
