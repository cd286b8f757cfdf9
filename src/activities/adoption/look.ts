import { findingsOf } from '../../model/errors.js';
import type { MemberSettings } from '../../model/member.js';
import type { ClientSpec, Host } from '../../model/resources.js';
import { withMember } from '../etcd/member-client.js';
import { discoverMember } from '../hosts/discovery.js';
import type { HostShell } from '../ssh/shell.js';
import type { Sighting } from './survey.js';

/** Reads a host's settings, and asks its etcd if that is running. */
export async function lookAt(shell: HostShell, host: Host, client: ClientSpec | undefined): Promise<Sighting> {
  return askMember(shell, await discoverMember(shell, host), client);
}

export async function askMember(
  shell: HostShell,
  settings: MemberSettings,
  client: ClientSpec | undefined,
): Promise<Sighting> {
  try {
    return { settings, status: await withMember(shell, settings.client, client, (member) => member.status()) };
  } catch (error) {
    return { settings, silence: findingsOf(error)[0] };
  }
}
