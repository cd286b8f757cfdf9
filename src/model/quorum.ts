export interface Voter {
  name: string;
  /** `unknown` is never counted as healthy. */
  health: 'healthy' | 'down' | 'unknown';
}

export interface QuorumVerdict {
  safe: boolean;
  reason: string;
}

export function quorumOf(voters: number): number {
  return Math.floor(voters / 2) + 1;
}

export function faultTolerance(voters: number): number {
  return voters - quorumOf(voters);
}

/** The others must carry the vote that removes a member, so they need a quorum of the membership as it is now. */
export function judgeRemoval(voters: Voter[], name: string): QuorumVerdict {
  const others = voters.filter((voter) => voter.name !== name);
  const healthy = others.filter((voter) => voter.health === 'healthy').length;
  const needed = quorumOf(voters.length);
  const trouble = others
    .filter((voter) => voter.health !== 'healthy')
    .map((voter) => `${voter.name} is ${voter.health}`);
  const count = `without ${name}, ${healthy} of ${voters.length} voters are healthy and ${needed} are needed`;
  return { safe: healthy >= needed, reason: [...trouble, count].join('; ') };
}
