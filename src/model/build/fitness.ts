import { hostnameOf } from '../checks/membership.js';
import type { Finding } from '../errors.js';
import { ownerOf } from '../spares.js';
import { formatAge, formatBytes } from '../units.js';
import { hostOf, isInUse, type Site } from './scene.js';
import type { Blueprint, Setup } from './setup.js';

/** Two files of the log, and room to begin. */
const LEAST_ROOM = 256 * 1024 * 1024;
/** Certificates are valid from an hour before they are issued. */
const MOST_CLOCK_LAG_MS = 50 * 60_000;

/** These are refused even where another host could be used: something is on the host that nobody expected. */
export const isOccupied = ({ code }: Finding): boolean => code === 'FOREIGN_DATA' || code === 'PORT_IN_USE';

export function foreignData(host: string, folder: string): Finding {
  return {
    code: 'FOREIGN_DATA',
    host,
    message: `${folder} holds the data of an etcd that is not known to be this cluster.`,
    remedy: 'Stop that etcd and move its data away, or take the Host out of the selector.',
  };
}

export function checkPorts({ host, busyPorts }: Setup, ports: number[]): Finding[] {
  return ports
    .filter((port) => busyPorts.includes(port))
    .map((port) => ({
      code: 'PORT_IN_USE',
      host,
      message: `Another program listens on port ${port}.`,
      remedy: `Stop it (\`ss -ltnp\` names it), or choose other ports in this Host's etcd.peerUrls and etcd.clientUrl.`,
    }));
}

/** A host has one record for each state folder, and another cluster's member there needs its own. */
function checkStateFolder({ host, record, addresses }: Setup, cluster: string): Finding[] {
  const owner = ownerOf(record) ?? cluster;
  const places = record?.current.members.flatMap(({ peerUrls }) => peerUrls.map(hostnameOf)) ?? [];
  if (owner === cluster || !places.some((place) => addresses.includes(place))) return [];
  const remedy = 'Use another Host, or give this cluster a stateDir, an etcd.unit and ports of its own.';
  return [{ code: 'FOREIGN_DATA', host, message: `Its record says that it has a member of ${owner}.`, remedy }];
}

/** What any host needs before it is given a member of `cluster`, unless it is cleared first. */
export function checkVacant(site: Site, setup: Setup, cluster: string): Finding[] {
  const { member } = site;
  if (member && isInUse(site)) return [foreignData(hostOf(site), member.facts.dataDir)];
  return setup.folder.hasData ? [foreignData(hostOf(site), setup.folder.path)] : checkStateFolder(setup, cluster);
}

/** What writing a member's unit, settings and certificates needs. `dbBytes` is the data that it will fetch. */
export function checkBuildable({ host: { spec } }: Site, setup: Setup, dbBytes: number): Finding[] {
  const { host, folder } = setup;
  const findings: Finding[] = [];
  const said = (['start', 'configFile', 'envFiles'] as const).find((field) => spec.etcd?.[field] !== undefined);
  const lack = [
    said && `Its etcd.${said} describes an etcd that somebody else has set up.`,
    !setup.hasSystemd && 'It does not run systemd.',
    !setup.isRoot && 'Refloat is not root there.',
  ].find(Boolean);
  if (lack) {
    const remedy = `Refloat builds members as systemd units, as root. ${said ? `Remove etcd.${said}` : 'Mend that'}, or use another Host.`;
    findings.push({ code: 'HOST_NOT_BUILDABLE', host, message: lack, remedy });
  }
  const needed = 2 * dbBytes + LEAST_ROOM;
  if (folder.freeBytes < needed) {
    const message = `${folder.path} needs ${formatBytes(needed)} of free disk space, and there is ${formatBytes(folder.freeBytes)}.`;
    findings.push({ code: 'DISK_TOO_SMALL', host, message, remedy: 'Free some space, or set etcd.dataDir.' });
  }
  if (setup.clockLag > MOST_CLOCK_LAG_MS) {
    const message = `Its clock is ${formatAge(setup.clockLag)} behind, so it would take new certificates for invalid.`;
    findings.push({ code: 'CERTIFICATE_NOT_YET_VALID', host, message, remedy: "Set the host's clock." });
  }
  return findings;
}

export function checkName(host: string, { name }: Pick<Blueprint, 'name'>, taken: string[]): Finding[] {
  const fault = /[,=]/.test(name) ? 'holds "," or "="' : taken.includes(name) && 'is that of another member';
  if (!fault) return [];
  const message = `The member's name ${JSON.stringify(name)} ${fault}.`;
  return [{ code: 'HOST_NOT_BUILDABLE', host, message, remedy: "Give it another in this Host's etcd.name." }];
}
