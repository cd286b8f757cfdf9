/** "3.5.16" and "3.5" are both 3005, so that neighbouring minor versions differ by one. */
export function minorRank(version: string): number {
  const [major = 0, minor = 0] = version.replace(/^v/, '').split('.').map(Number);
  return major * 1000 + minor;
}

const patchOf = (version: string): number => Number(/^v?\d+\.\d+\.(\d+)/.exec(version)?.[1] ?? 0);

export function compareVersions(a: string, b: string): number {
  return minorRank(a) - minorRank(b) || patchOf(a) - patchOf(b);
}
