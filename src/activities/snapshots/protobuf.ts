const WIRE_TYPE = { varint: 0, bytes: 2 };

/** Each field with this number, up to the first thing that is malformed or of another wire type. */
function valuesOf(message: Buffer | undefined, number: number): (Buffer | number)[] {
  if (message === undefined) return [];
  let at = 0;
  const varint = (): number => {
    for (let value = 0, scale = 1; at < message.length; scale *= 128) {
      const byte = message[at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    return NaN;
  };

  const found: (Buffer | number)[] = [];
  while (at < message.length) {
    const tag = varint();
    const length = varint();
    if (tag === 8 * number + WIRE_TYPE.varint) found.push(length);
    if (tag % 8 === WIRE_TYPE.varint) continue;
    if (tag % 8 !== WIRE_TYPE.bytes || !(at + length <= message.length)) break;
    if (tag >>> 3 === number) found.push(message.subarray(at, at + length));
    at += length;
  }
  return found;
}

export function fieldsOf(message: Buffer | undefined, number: number): Buffer[] {
  return valuesOf(message, number).filter((value) => typeof value !== 'number');
}

/** An integer field, which is rounded above 2^53. */
export function numberAt(message: Buffer, number: number): number {
  return valuesOf(message, number).findLast((value) => typeof value === 'number') ?? 0;
}

/** Follows field numbers down through nested messages. */
export function fieldAt(message: Buffer | undefined, ...path: number[]): Buffer | undefined {
  return path.reduce((outer, number) => fieldsOf(outer, number).at(-1), message);
}

/** A `map<string, string>` field. */
export function mapOf(message: Buffer | undefined, number: number): Record<string, string> {
  const text = (entry: Buffer, field: number): string => fieldAt(entry, field)?.toString() ?? '';
  return Object.fromEntries(fieldsOf(message, number).map((entry) => [text(entry, 1), text(entry, 2)]));
}
