const OCTETS = /^[0-9a-f]{1,2}([:. -])[0-9a-f]{1,2}(\1[0-9a-f]{1,2}){4}$/;
const GROUPS = /^([0-9a-f]{12}|[0-9a-f]{6}[:-][0-9a-f]{6}|[0-9a-f]{4}([:. -])[0-9a-f]{4}\2[0-9a-f]{4})$/;
/** EUI-64 and InfiniBand addresses. */
const LONG =
  /^([0-9a-f]{2}([:-][0-9a-f]{2}){7}(([:-][0-9a-f]{2}){12})?|[0-9a-f]{4}(\.[0-9a-f]{4}){3}((\.[0-9a-f]{4}){6})?)$/;

/** A MAC address as Linux writes it, in lower case with colons, from any usual spelling. */
export function normaliseMac(text: string): string | undefined {
  const typed = text.trim().toLowerCase();
  if (OCTETS.test(typed)) {
    return typed
      .split(/[:. -]/)
      .map((octet) => octet.padStart(2, '0'))
      .join(':');
  }
  if (!GROUPS.test(typed) && !LONG.test(typed)) return undefined;
  return typed.match(/[0-9a-f]{2}/g)?.join(':');
}
