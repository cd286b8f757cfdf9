/** One thing that is wrong. `code` is stable, and every code has a row in docs/errors.md. */
export interface Finding {
  code: Uppercase<string>;
  host?: string;
  /** What was found, as a sentence. */
  message: string;
  /** What to do about it, as a sentence. */
  remedy: string;
  /** The last log lines of the service or step that failed. */
  log?: string[];
  /** Only a hardware check has findings that do not stop it. */
  severity?: 'error' | 'warning';
}

export function describeFinding({ code, host, message, remedy }: Finding): string {
  return `${code}${host === undefined ? '' : ` on ${host}`}: ${message} ${remedy}`;
}

/** A failure that Refloat can explain. Any other error is a bug. */
export class RefloatError extends Error {
  override readonly name = 'RefloatError';
  readonly findings: Finding[];
  /** Trying again may help, as after a dropped connection. */
  readonly transient: boolean;

  constructor(findings: Finding | Finding[], options: { transient?: boolean; cause?: unknown } = {}) {
    const all = [findings].flat();
    super(all.map(describeFinding).join('\n'), { cause: options.cause });
    this.findings = all;
    this.transient = options.transient ?? false;
  }
}

export function refuseIfAny(findings: Finding[]): void {
  if (findings.length > 0) throw new RefloatError(findings);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** An error's message with one full stop at its end, whether it came with one or not. */
export function sentenceOf(error: unknown): string {
  return `${messageOf(error).trimEnd().replace(/\.$/, '')}.`;
}

export function findingsOf(error: unknown, host?: string): Finding[] {
  if (error instanceof RefloatError) return error.findings;
  return [
    {
      code: 'UNEXPECTED',
      host,
      message: sentenceOf(error),
      remedy: 'Run `refloat status` to see how the cluster stands, and report this as a bug.',
    },
  ];
}
