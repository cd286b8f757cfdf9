import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './run.js';
import { scratchDir } from './workspace.js';

/** An SSH key pair: `privateKey` and `publicKeyFile` are paths, `publicKey` is the line "TYPE BASE64". */
export async function makeKey(type = 'ed25519', { passphrase = '', format, path } = {}) {
  const privateKey = path ?? join(scratchDir(), `id_${type}`);
  const options = [...(type === 'rsa' ? ['-b', '2048'] : []), ...(format ? ['-m', format] : [])];
  await run('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-C', '', '-f', privateKey, ...options]);
  const publicKeyFile = `${privateKey}.pub`;
  return { type, privateKey, publicKeyFile, publicKey: (await readFile(publicKeyFile, 'utf8')).trim() };
}

export const knownHostsLine = (address, port, { publicKey }) =>
  `${port === 22 ? address : `[${address}]:${port}`} ${publicKey}\n`;
