import { RefloatError, type Finding } from '../../model/errors.js';
import type { Secret } from './answers.js';

/** A host key that a person could agree to trust. */
export interface KeyOffer {
  name: string;
  type: string;
  fingerprint: string;
  /** Where `line` belongs. There is none when the known hosts come from a variable. */
  file?: string;
  line: string;
}

/** What a person at a terminal could supply to get past a failure. */
export interface Missing {
  trust?: KeyOffer;
  secrets?: Secret[];
}

export class SshError extends RefloatError {
  readonly missing: Missing;

  constructor(findings: Finding | Finding[], options: { transient?: boolean; missing?: Missing } = {}) {
    super(findings, options);
    this.missing = options.missing ?? {};
  }
}

/** Connections are shared between Hosts, so a failure gets its Host's name only on the way out. */
export function onHost(error: unknown, host: string): unknown {
  if (!(error instanceof RefloatError)) return error;
  const findings = error.findings.map((finding) => ({ ...finding, host }));
  return new SshError(findings, { transient: error.transient, missing: missingFrom(error) });
}

export function missingFrom(error: unknown): Missing {
  return error instanceof SshError ? error.missing : {};
}

export function lastLines(output: string): string[] {
  return output
    .split(/[\r\n]+/)
    .map((line) => line.replace(/\p{Cc}/gu, ' ').trim())
    .filter(Boolean)
    .slice(-10);
}

export function unreachable(where: string, reason: string): SshError {
  return new SshError(
    {
      code: 'HOST_UNREACHABLE',
      message: `Cannot reach ${where} over SSH: ${reason}.`,
      remedy: 'Check the address and port, that the machine is up, and that sshd is running.',
    },
    { transient: true },
  );
}

/** sshd hangs up like this when more logins are under way than its MaxStartups allows. */
export class TurnedAway extends Error {}

export function connectionLost(reason: string): SshError {
  return new SshError(
    {
      code: 'SSH_CONNECTION_LOST',
      message: `The SSH connection was lost: ${reason}.`,
      remedy: 'Check the host and the network. A command that was running there may have finished, or may still run.',
    },
    { transient: true },
  );
}

export function portClosed(address: string, port: number, reason: string): SshError {
  return new SshError(
    {
      code: 'PORT_CLOSED',
      message: `The host cannot connect to ${address} port ${port}: ${reason}.`,
      remedy: 'Check that the service is running and listens on that address.',
    },
    { transient: true },
  );
}

export function forwardingDisabled(where: string, address: string, port: number): SshError {
  return new SshError({
    code: 'SSH_FORWARDING_DISABLED',
    message: `The sshd of ${where} forbids forwarding a connection to ${address} port ${port}.`,
    remedy:
      'Set `AllowTcpForwarding local` in its sshd_config, and check PermitOpen, DisableForwarding and the options of the key in authorized_keys.',
  });
}

export function invalidConfig(
  message: string,
  remedy = 'Correct it, or name another file in ssh.config.file.',
): SshError {
  return new SshError({ code: 'SSH_CONFIG_INVALID', message, remedy });
}
