/** OpenSSH's wildcards: `*` is any run of characters, `?` is one, and nothing else is special. */
export function matchesPattern(text: string, pattern: string): boolean {
  // Not a regular expression, which a pattern of many stars would keep busy for ever.
  let at = 0;
  let next = 0;
  let star: { at: number; next: number } | undefined;
  while (at < text.length) {
    if (pattern[next] === '*') {
      star = { at, next: ++next };
    } else if (pattern[next] === '?' || pattern[next] === text[at]) {
      at++;
      next++;
    } else if (star) {
      at = ++star.at;
      next = star.next;
    } else {
      return false;
    }
  }
  return /^\**$/.test(pattern.slice(next));
}

/** True when some pattern matches, and none that starts with `!` does. */
export function matchesPatterns(text: string, patterns: string[]): boolean {
  const matching = patterns.filter((pattern) => matchesPattern(text, pattern.replace(/^!/, '')));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}
