import { InvalidArgumentError } from 'commander';
import type { Field, Filter } from '../../../model/contents/filter.js';
import { quoted, suggestOneOf } from '../../../model/documents/suggest.js';
import { notBlank } from './values.js';

/** Listed again, since the schema's library is slow to load and every command's flags are set up at each start. */
const FIELDS: Field[] = ['namespace', 'kind', 'name', 'prefix'];

export const FILTER_HELP = 'namespace=, kind=, name= or prefix= (repeatable)';

/** Reads FIELD=VALUE, or several with commas between. A prefix runs to the end, since a key may hold anything. */
export function addToFilter(text: string, earlier: Filter = {}): Filter {
  const [, word, rest] = /^\s*([^=]*?)\s*=(.*)$/s.exec(text) ?? [];
  if (word === undefined || rest === undefined) {
    throw new InvalidArgumentError('Write it as namespace=NAME, kind=KIND, name=NAME or prefix=KEY.');
  }
  const field = FIELDS.find((one) => one === word.toLowerCase());
  if (field === undefined)
    throw new InvalidArgumentError(`${quoted(word)} is no filter. ${suggestOneOf(word, FIELDS)}`);

  const end = field === 'prefix' ? -1 : rest.search(/,[^,=]*=/);
  const own = end === -1 ? rest : rest.slice(0, end);
  const values = field === 'prefix' ? [own] : own.split(',').map((value) => value.trim());
  if (values.includes('')) throw new InvalidArgumentError(`${field}= needs a value.`);
  const filter = { ...earlier, [field]: [...new Set([...(earlier[field] ?? []), ...values])] };
  return end === -1 ? filter : addToFilter(rest.slice(end + 1), filter);
}

/** A filter, or else the name of an object or a key. */
export function soughtArgument(text: string): Filter | string {
  return FIELDS.some((field) => text.startsWith(`${field}=`)) ? addToFilter(text) : notBlank(text);
}
