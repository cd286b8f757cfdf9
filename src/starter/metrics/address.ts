import { quoted } from '../../model/documents/suggest.js';
import { RefloatError } from '../../model/errors.js';

export interface ListenAddress {
  host: string;
  port: number;
}

/** A port alone means loopback. */
export function readListenAddress(text: string): ListenAddress {
  const [, name, ipv6, port] = /^(?:(?:([\w.-]*)|\[([0-9A-Fa-f:.]+)\]):)?([0-9]{1,5})$/.exec(text) ?? [];
  if (port !== undefined && Number(port) <= 65535) return { host: name || ipv6 || '127.0.0.1', port: Number(port) };
  throw new RefloatError({
    code: 'METRICS_ADDRESS_INVALID',
    message: `--metrics cannot be ${quoted(text)}.`,
    remedy: 'Give PORT or HOST:PORT, such as 9464 or 0.0.0.0:9464.',
  });
}
