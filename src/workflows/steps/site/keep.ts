import type { SiteRequest } from '../../../activities/site/gather.js';
import type { Manifest } from '../../../model/snapshot.js';
import { isMember, serversOf, type Survey } from '../../../model/survey.js';
import type { Operation } from '../../engine/operation.js';

/** What is kept beside a snapshot, as far as the workflow knows it. */
export function siteRequestOf(
  { target, documents }: Operation,
  seen: Pick<Survey, 'members' | 'apiOnly'>,
): SiteRequest {
  const servers = serversOf(seen).map((server) => ({
    host: server.host,
    address: server.address,
    etcd: isMember(server) ? server.settings : undefined,
    kubernetes: server.kubernetes?.settings,
  }));
  const unseen = target.hosts
    .map(({ metadata }) => metadata.name)
    .filter((name) => !servers.some(({ host }) => host === name));
  return { site: { version: 1, cluster: target.name, documents, servers }, layout: target.layout, unseen };
}

export function describeKept({ kept }: Manifest): string[] {
  return (kept?.missing ?? []).map((what) => `To rebuild on other hosts, this backup lacks ${what}.`);
}
