import { createHash } from 'node:crypto';

/** A secret that no document names, and that a person can type. */
export interface Secret {
  kind: 'passphrase' | 'password' | 'sudo password';
  /** The key's file, or the login. */
  subject: string;
  /** Whose password it is. */
  user?: string;
}

// Answers live in the environment because a detached runner inherits that, and no workflow input holds it.
function variableOf({ kind, subject }: Secret): string {
  return `REFLOAT_SSH_ANSWER_${createHash('sha256').update(`${kind} ${subject}`).digest('hex').slice(0, 16)}`;
}

export function answerTo(secret: Secret): string | undefined {
  return process.env[variableOf(secret)];
}

export function setAnswer(secret: Secret, answer: string | undefined): void {
  if (answer === undefined) delete process.env[variableOf(secret)];
  else process.env[variableOf(secret)] = answer;
}
