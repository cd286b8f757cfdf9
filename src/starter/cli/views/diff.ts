import type { ItemFields } from '../../../activities/contents/field-diff.js';
import {
  describeTotal,
  EFFECT_WORDS,
  EFFECTS,
  forgottenWarnings,
  labelOf,
  type Changes,
  type Effect,
} from '../../../model/contents/changes.js';
import { indent, table } from '../output.js';
import { paragraphs } from './report.js';

export interface Diff extends Changes {
  snapshot: string;
  against: string;
  /** At most some of each, where there are very many. */
  names: Record<Effect, string[]>;
  fields?: ItemFields[];
}

const NAMES_SHOWN = 30;
const VALUE_CHARACTERS = 200;

function renderGroups({ groups }: Diff): string {
  const withNamespaces = groups.some(({ namespace }) => namespace !== undefined);
  const rows = groups.map((group) => [
    ...(withNamespaces ? [group.namespace ?? '-'] : []),
    group.kind ?? labelOf(group),
    ...EFFECTS.map((effect) => String(group[effect] || '-')),
  ]);
  const heads = [
    ...(withNamespaces ? ['NAMESPACE'] : []),
    'KIND',
    ...EFFECTS.map((effect) => EFFECT_WORDS[effect].toUpperCase()),
  ];
  return groups.length === 0 ? '' : indent(table([heads, ...rows]));
}

function shown(value: unknown): string {
  const text = value === undefined ? '(none)' : JSON.stringify(value);
  return text.length > VALUE_CHARACTERS ? `${text.slice(0, VALUE_CHARACTERS)}…` : text;
}

function renderFields({ name, fields, unread }: ItemFields): string {
  const lines = fields.map(({ path, from, to }) => `${path}: ${shown(from)} → ${shown(to)}`);
  const otherwise = unread ? `not compared: it is ${unread}` : 'no field differs: it was only written again';
  return `${name}\n${indent(lines.join('\n') || otherwise)}`;
}

function renderNames({ names, total, fields }: Diff, effect: Effect): string {
  const lines = effect === 'change' && fields ? fields.map(renderFields) : names[effect].slice(0, NAMES_SHOWN);
  const more = total[effect] - lines.length;
  if (more > 0) lines.push(`and ${more} more: narrow it with --only`);
  return total[effect] === 0 ? '' : `Would ${EFFECT_WORDS[effect]}:\n${indent(lines.join('\n'))}`;
}

export function renderDiff(diff: Diff): string {
  return paragraphs(
    `If ${diff.snapshot} replaced ${diff.against}: ${describeTotal(diff)}.`,
    renderGroups(diff),
    ...EFFECTS.map((effect) => renderNames(diff, effect)),
    forgottenWarnings(diff)
      .map((warning) => `Warning: ${warning}`)
      .join('\n'),
  );
}
