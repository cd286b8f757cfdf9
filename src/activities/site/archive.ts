import { buffer } from 'node:stream/consumers';
import { extract, pack } from 'tar-stream';
import type { Files } from '../../distributions/rebuilding.js';
import type { PlacedFile } from '../../model/host-file.js';
import { asContent } from './read-files.js';

/** What only an encrypted backup keeps. */
export interface Secrets {
  /** By the name of the server's Host. */
  hosts: Map<string, Files>;
  /** Keys of CAs that the worker held. */
  authorityKeys: string[];
}

/** A tar archive with `hosts/HOST/PATH` and `authority-keys/N.pem`. */
export function packSecrets({ hosts, authorityKeys }: Secrets): Promise<Buffer> {
  const archive = pack();
  const add = (name: string, { kind, content, mode, owner = '' }: Omit<PlacedFile, 'path'>): void => {
    const [uname, gname] = owner.split(':');
    if (kind === 'folder') archive.entry({ name, type: 'directory', mode, uname, gname });
    else archive.entry({ name, mode, uname, gname }, Buffer.from(content));
  };
  for (const [host, files] of hosts) {
    const folder = `hosts/${encodeURIComponent(host).replace(/^\./, '%2E')}`;
    for (const path of [...files.keys()].sort()) add(folder + path, files.get(path)!);
  }
  authorityKeys.forEach((content, index) => add(`authority-keys/${index + 1}.pem`, { content, mode: 0o600 }));
  archive.finalize();
  return buffer(archive as AsyncIterable<Buffer>);
}

export async function unpackSecrets(bytes: Buffer): Promise<Secrets> {
  const secrets: Secrets = { hosts: new Map(), authorityKeys: [] };
  const archive = extract();
  archive.end(bytes);
  for await (const entry of archive) {
    const { name, type, mode, uname, gname } = entry.header;
    const content = await buffer(entry as AsyncIterable<Buffer>);
    const [, escaped, path] = /^hosts\/([^/]+)(\/.*?)\/?$/s.exec(name) ?? [];
    if (name.startsWith('authority-keys/')) secrets.authorityKeys.push(content.toString());
    if (escaped === undefined || path === undefined) continue;
    const host = decodeURIComponent(escaped);
    const files = secrets.hosts.get(host) ?? (new Map() as Files);
    const kind = type === 'directory' ? 'folder' : 'file';
    files.set(path, { path, kind, mode, owner: `${uname}:${gname}`, content: asContent(content) });
    secrets.hosts.set(host, files);
  }
  return secrets;
}
