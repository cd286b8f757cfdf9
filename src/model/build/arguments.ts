/** Flags that say who and where a member is, and whom it trusts. Refloat sets them, and a second value would split the cluster. */
const OWNED = [
  /^(name|data-dir|wal-dir|config-file|force-new-cluster|version|help|proxy.*|discovery.*)$/,
  /^(initial-cluster.*|initial-advertise-peer-urls|advertise-client-urls|listen-(peer|client)-urls)$/,
  /^(peer-)?((client-)?(cert|key)-file|trusted-ca-file|ca-file|client-cert-auth|auto-tls)$/,
];

export const FLAG_NAME = /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/;

export const isOwnedFlag = (flag: string): boolean => OWNED.some((pattern) => pattern.test(flag));

export type Arguments = Record<string, string>;

/** What a member is given now. */
export interface GivenArguments {
  /** Those that an earlier `apply` set. */
  applied: Arguments;
  /** Its values for the flags that were asked about, wherever they come from. */
  effective: Arguments;
  /** Those of them that only a person can change, with the reason. */
  fixed: Record<string, string>;
}

/** The flags for which the member differs from the spec. One that it has of its own, with the same value, does not. */
export function differingArguments({ applied, effective }: GivenArguments, wanted: Arguments): string[] {
  const changed = Object.keys(wanted).filter((flag) => effective[flag] !== wanted[flag]);
  return [...changed, ...Object.keys(applied).filter((flag) => !Object.hasOwn(wanted, flag))].sort();
}
