import type { Plan } from '../operation.js';

/** Names and paths are text, even where Markdown would read them as links or tags. Our own `commands` stay code. */
export function plainText(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .split(/(`refloat [^`|]*`)/)
    .map((part, index) => (index % 2 === 1 ? part : part.replace(/[\\`*_[\]<>|]/g, '\\$&')))
    .join('');
}

/** For Temporal's UI. */
export function planAsMarkdown({ title, facts, hosts, warnings }: Plan): string {
  const item = (label: string, value: string): string => `- **${plainText(label)}:** ${plainText(value)}`;
  return [
    `### ${plainText(title)}`,
    ...facts.map(({ label, value }) => item(label, value)),
    ...warnings.map((warning) => item('Warning', warning)),
    ...hosts.map(({ host, steps }) => item(host, steps.join(' → '))),
  ].join('\n');
}
