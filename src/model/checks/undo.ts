import type { Finding } from '../errors.js';
import type { OptionsOf } from '../operation.js';

/** An undo can sleep, as while its worker is down. What is then the last restore is not the one that was meant. */
export function checkUndoIsMeant(
  restores: { operation: string; at: string }[],
  { yes, operation }: Pick<OptionsOf<'undo'>, 'yes' | 'operation'>,
  askedAt: string,
): Finding[] {
  const restore = restores.at(-1);
  if (!restore || !yes || operation !== undefined || Date.parse(restore.at) <= Date.parse(askedAt)) return [];
  return [
    {
      code: 'UNDO_OVERTAKEN',
      message: `The last restore is ${restore.operation}, which ran at ${restore.at}, after this undo was asked for at ${askedAt}.`,
      remedy: `Name the restore to undo, as in \`refloat undo --operation ${restore.operation}\`.`,
    },
  ];
}
