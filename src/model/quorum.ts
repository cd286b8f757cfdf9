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

/** Whether the voters besides `names` are a quorum of all. `count` words the figures. */
function judgeWithout(
  voters: Voter[],
  names: string[],
  count: (healthy: number, needed: number) => string,
): QuorumVerdict {
  const others = voters.filter(({ name }) => !names.includes(name));
  const trouble = others.flatMap(({ name, health }) => (health === 'healthy' ? [] : `${name} is ${health}`));
  const [healthy, needed] = [others.length - trouble.length, quorumOf(voters.length)];
  return { safe: healthy >= needed, reason: [...trouble, count(healthy, needed)].join('; ') };
}

/** The others must carry the vote that removes a member, so they need a quorum of the membership as it is now. */
export function judgeRemoval(voters: Voter[], name: string): QuorumVerdict {
  return judgeWithout(
    voters,
    [name],
    (healthy, needed) => `without ${name}, ${healthy} of ${voters.length} voters are healthy and ${needed} are needed`,
  );
}

/** These members go down together, and keep their votes. */
export function judgeStop(voters: Voter[], names: string[]): QuorumVerdict {
  return judgeWithout(
    voters,
    names,
    (healthy, needed) => `${healthy} of ${voters.length} voters stay healthy, and quorum is ${needed}`,
  );
}
