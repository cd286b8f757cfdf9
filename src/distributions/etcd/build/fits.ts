import { checkBuildable, checkName, checkPorts, checkVacant } from '../../../model/build/fitness.js';
import { hostOf, type Site } from '../../../model/build/scene.js';
import { isBuilt, type Fit, type Setup } from '../../../model/build/setup.js';
import { checkHost, checkSwap } from '../../../model/checks/hosts.js';
import { findingsOf, type Finding } from '../../../model/errors.js';
import type { MemberSettings } from '../../../model/member.js';
import { isRunning, type Member } from '../../../model/survey.js';
import { parseUrl } from '../../host/urls.js';
import { blueprintOf } from './blueprint.js';

/** The cluster that a host would join. A new one has only its name. */
export interface Joined {
  cluster: string;
  like?: MemberSettings;
  dbBytes?: number;
  /** Somebody else has set up some of its members. */
  isAdopted?: boolean;
  /** Of the members on other hosts. */
  names?: string[];
  /** The host holds this cluster's data, which is set aside before it joins. */
  isOurs?: boolean;
}

/** A package's etcd that nobody has set up listens on localhost. */
const isSetUp = ({ settings }: Member): boolean =>
  !isBuilt(settings) && settings.peerUrls.some((url) => parseUrl(url)?.host !== 'localhost');

function asItIs(member: Member, setup: Setup, { dbBytes = 0 }: Joined): { fit: Fit; findings: Finding[] } {
  const { host, settings } = member;
  const ports = [...settings.peerUrls, settings.client.url].map((url) => Number(parseUrl(url)?.port));
  // Where commands run etcd, several members may share a machine, each on an address of its own.
  const busy = isRunning(member) || settings.service.kind === 'commands' ? [] : checkPorts(setup, ports);
  const findings = [...checkHost(member), ...checkSwap(member, 2 * dbBytes), ...busy];
  return { fit: { host, arch: setup.arch, binary: settings.binary }, findings };
}

function built(site: Site, setup: Setup, { like, dbBytes = 0 }: Joined): { fit: Fit; findings: Finding[] } {
  const { member } = site;
  const service = member?.settings.service;
  const blueprint = blueprintOf(site.host, setup, like, service?.kind === 'systemd' ? service.unit : undefined);
  const busy = member && isRunning(member) ? [] : checkPorts(setup, blueprint.ports);
  const fit = { host: setup.host, arch: setup.arch, binary: blueprint.binary, blueprint };
  return { fit, findings: [...checkBuildable(site, setup, dbBytes), ...busy] };
}

/** How a host would be given a member, and what stands in the way. */
export function fitOf(site: Site, joined: Joined): { fit?: Fit; findings: Finding[] } {
  const { setup, member, failures } = site;
  if (setup === undefined || failures.length > 0) return { findings: failures };
  const occupied = joined.isOurs ? [] : checkVacant(site, setup, joined.cluster);
  if (occupied.length > 0) return { findings: occupied };
  try {
    const keeps = member && joined.isAdopted && isSetUp(member) ? member : undefined;
    const { fit, findings } = keeps ? asItIs(keeps, setup, joined) : built(site, setup, joined);
    return {
      fit,
      findings: [...findings, ...checkName(hostOf(site), fit.blueprint ?? keeps!.settings, joined.names ?? [])],
    };
  } catch (error) {
    return { findings: findingsOf(error, hostOf(site)) };
  }
}
