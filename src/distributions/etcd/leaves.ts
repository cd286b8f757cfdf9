import type { ClientEndpoint, MemberSettings } from '../../model/member.js';
import type { Server } from '../../model/survey.js';
import type { FileSet } from '../host/files.js';
import { splitUrls } from '../host/urls.js';
import { dialledUrl } from './discovery/client-endpoint.js';
import { authorityFiles } from './rebuilding.js';

export interface LeafFile {
  file: string;
  /** etcd's own settings name it. The others are client certificates, which need not exist. */
  required: boolean;
}

/** A port of a member's, and the file whose certificate it presents. */
export interface Listener {
  file: string;
  endpoint: ClientEndpoint;
}

/** A certificate that is trusted as its own CA is left out, since etcd reads what it trusts only as it starts. */
export function leafFiles(settings: MemberSettings): LeafFile[] {
  const { certificateFiles, client } = settings;
  const files = new Set([...certificateFiles, ...(client.tls?.keyPairs.map(({ certFile }) => certFile) ?? [])]);
  return [...files]
    .filter((file) => !authorityFiles(settings).includes(file))
    .map((file) => ({ file, required: certificateFiles.includes(file) }));
}

function peerEndpoint({ flags }: MemberSettings): ClientEndpoint {
  const secure = splitUrls(flags['listen-peer-urls'] ?? '').filter((url) => url.startsWith('https:'));
  const keyPairs = ['peer-client-', 'peer-'].flatMap((prefix) => {
    const [certFile, keyFile] = [flags[`${prefix}cert-file`], flags[`${prefix}key-file`]];
    return certFile && keyFile ? { certFile, keyFile } : [];
  });
  return { url: dialledUrl(secure) ?? '', tls: { serverNames: [], keyPairs } };
}

export function listenersOf(settings: MemberSettings): Listener[] {
  return [
    { file: settings.flags['cert-file'], endpoint: settings.client },
    { file: settings.flags['peer-cert-file'], endpoint: peerEndpoint(settings) },
  ].filter((one): one is Listener => one.file !== undefined && one.endpoint.url.startsWith('https:'));
}

/** The file of the CAs whose client certificates a member accepts. One that has none asks for no certificate. */
export function clientAuthorityFile({ flags, client }: MemberSettings): string | undefined {
  const areSettingsKnown = 'cert-file' in flags || 'auto-tls' in flags;
  return flags['trusted-ca-file'] ?? (areSettingsKnown ? undefined : client.tls?.caFile);
}

export const leafSet = ({ stateDir }: Pick<Server, 'stateDir'>, operation: string): FileSet => ({
  stateDir,
  operation,
  name: 'certificates',
});
