/** A shorter value would be found in ordinary words. */
const SHORTEST_HIDDEN = 6;

/** Hides what a log repeats of these secret texts: any whole line, and any value of a line of YAML or JSON. */
export function hiding(texts: string[]): (line: string) => string {
  const lines = texts.flatMap((text) => text.split('\n')).map((line) => line.trim());
  const values = lines
    .flatMap((line) => line.split(/^- |: |[{}[\],]|": ?/))
    .map((part) => part.trim().replace(/^["']|["']$/g, ''));
  const keys = new Set(lines.flatMap((line) => line.match(/[\w.-]+(?="?:(\s|$))/g) ?? []));
  const hidden = [...new Set([...lines, ...values.filter((value) => !keys.has(value.replace(/:$/, '')))])]
    .filter(({ length }) => length >= SHORTEST_HIDDEN)
    .sort((a, b) => b.length - a.length);
  return (line) => hidden.reduce((text, value) => text.replaceAll(value, '[hidden]'), line);
}
