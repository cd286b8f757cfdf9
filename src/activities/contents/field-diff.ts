import { isUtf8 } from 'node:buffer';
import { fieldChanges, hidden, hiddenIfSecret, type FieldChange } from '../../model/contents/fields.js';
import { nameOf } from '../../model/contents/items.js';
import { typeOf } from '../../model/contents/objects.js';
import { isSecretKey } from '../../model/contents/portable.js';
import type { ObjectReader, Reading } from './object-reader.js';
import type { Stored } from './select.js';

export interface ItemFields {
  name: string;
  fields: FieldChange[];
  /** Why its fields cannot be told. */
  unread?: string;
}

/** A plain key's value, as JSON where it is an object or a list. */
function contentOf(value: Buffer): unknown {
  if (!isUtf8(value)) return `base64:${value.toString('base64')}`;
  try {
    return /^[[{]/.test(value.toString()) ? JSON.parse(value.toString()) : value.toString();
  } catch {
    return value.toString();
  }
}

function ofKey(now: Stored, then: Stored, showsSecrets: boolean): ItemFields {
  const { key } = now.item;
  const fields = fieldChanges(contentOf(now.value), contentOf(then.value), 'value');
  return { name: key, fields: isSecretKey(key) && !showsSecrets ? fields.map(hidden) : fields };
}

function ofObject(now: Reading, then: Reading, showsSecrets: boolean): ItemFields {
  const name = nameOf(now.item);
  if (!now.object || !then.object) return { name, fields: [], unread: (now.unread ?? then.unread)?.reason };
  const fields = fieldChanges(now.object, then.object);
  const isSecret = [now.object, then.object].some((object) => typeOf(object) === 'Secret');
  return { name, fields: isSecret && !showsSecrets ? fields.map(hiddenIfSecret) : fields };
}

/** `present` and `saved` hold the same keys, in the same order. */
export async function fieldDiff(
  reader: ObjectReader,
  present: Stored[],
  saved: Stored[],
  showsSecrets: boolean,
): Promise<ItemFields[]> {
  const objectsIn = (side: Stored[]): Promise<Reading[]> => reader.readAll(side.filter(({ item }) => item.object));
  const [now, then] = [await objectsIn(present), await objectsIn(saved)];
  return [
    ...now.map((reading, index) => ofObject(reading, then[index]!, showsSecrets)),
    ...present.flatMap((one, index) => (one.item.object ? [] : ofKey(one, saved[index]!, showsSecrets))),
  ];
}
