import type { Duplex, Readable, Writable } from 'node:stream';

export interface RunOptions {
  /** The script's `$1`, `$2` and so on. A program given one shows it in `ps`, so a secret goes in `stdin`. */
  args?: string[];
  stdin?: Readable | string;
  /** Takes the script's output, byte for byte, in place of the result's `stdout`. It is not ended. */
  stdout?: Writable;
  signal?: AbortSignal;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** A host, reached over SSH. It connects on first use, and again on the first use after a drop. */
export interface HostShell {
  /** The Host's name. */
  readonly host: string;
  /** How it is reached, which tells apart the Hosts of different clusters that have one name. */
  readonly route: string;
  /**
   * Runs a POSIX shell script, as root unless the Host says `become: none`. The result holds only what the script
   * printed. When the connection drops the outcome is unknown, and this throws a transient RefloatError.
   */
  run(script: string, options?: RunOptions): Promise<RunResult>;
  /** Opens a TCP connection from the host. */
  dial(address: string, port: number): Promise<Duplex>;
}
