import { z } from 'zod';
import { BMC_URL, DISK } from '../../spec/machine.js';
import { normaliseMac } from '../mac.js';
import type { Column } from './columns.js';

/** What is wrong with a cell. `problem` follows the cell's value in a sentence, and quotes no part of it. */
export class Fault {
  constructor(
    readonly problem: string,
    readonly remedy: string,
  ) {}
}

const DNS_NAME = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const LABEL_WORD = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const [ipv4, ipv6] = [z.ipv4(), z.ipv6()];

const isDnsName = (text: string): boolean => text.length <= 253 && DNS_NAME.test(text);
const itemsOf = (text: string, separator: RegExp): string[] =>
  text.split(separator).flatMap((item) => item.trim() || []);

/** IPv6 in its shortest form, so that two spellings of one address are seen to be the same. */
function normaliseIp(text: string): string | undefined {
  if (ipv4.safeParse(text).success) return text;
  return ipv6.safeParse(text).success ? new URL(`http://[${text}]`).hostname.slice(1, -1) : undefined;
}

function hostname(text: string): string | Fault {
  if (isDnsName(text)) return text;
  const remedy = 'Use at most 253 lower-case letters, digits, "-" and ".", as Kubernetes asks of a Node.';
  return new Fault(isDnsName(text.toLowerCase()) ? 'has capitals' : 'is not a host name', remedy);
}

function ip(text: string): string | Fault {
  const remedy = 'Write it as 10.0.0.11 or fd00::11, with no prefix length, port or leading zero.';
  return normaliseIp(text) ?? new Fault('is not an IP address', remedy);
}

function mac(text: string): string | Fault {
  const remedy = /^[\d.,]+(e\+?\d+)?$/i.test(text)
    ? 'A spreadsheet has probably taken it for a number. Type it again with colons.'
    : 'Write six pairs of hexadecimal digits, as in 52:54:00:12:34:56.';
  return normaliseMac(text) ?? new Fault('is not a MAC address', remedy);
}

/** A prefix length stays a number, since only the address can say of which family it is. */
function netmask(text: string): string | number | Fault {
  const length = /^\/?(\d{1,3})$/.exec(text)?.[1];
  if (length !== undefined && Number(length) <= 128) return Number(length);
  const mask = normaliseIp(text);
  const bits = mask?.split('.').map((octet) => Number(octet).toString(2).padStart(8, '0'));
  if (mask !== undefined && (mask.includes(':') || !bits?.join('').includes('01'))) return mask;
  return new Fault('is not a netmask', 'Write it as 255.255.255.0 or /24.');
}

/** The mask of a prefix length, or nothing if the address's family has none so long. */
export function maskOf(length: number, address: string): string | undefined {
  const [groups, width, radix, separator] = address.includes(':') ? [8, 16, 16, ':'] : [4, 8, 10, '.'];
  if (length > groups * width) return undefined;
  const bits = '1'.repeat(length).padEnd(groups * width, '0');
  const group = (_: unknown, index: number): string =>
    parseInt(bits.slice(index * width, (index + 1) * width), 2).toString(radix);
  return normaliseIp(Array.from({ length: groups }, group).join(separator));
}

function nameservers(text: string): string[] | Fault {
  const servers = itemsOf(text, /[|,;\s]/).map(normaliseIp);
  if (servers.every((server) => server !== undefined)) return servers;
  return new Fault('is not a list of IP addresses', 'Write it as 10.0.0.2|10.0.0.3.');
}

function vlan(text: string): number | Fault {
  const id = /^\d+([.,]0+)?$/.test(text) ? parseInt(text, 10) : 0;
  return id >= 1 && id <= 4094 ? id : new Fault('is not a VLAN id', 'Give a number from 1 to 4094, or leave it empty.');
}

function disk(text: string): string | Fault {
  return DISK.test(text) ? text : new Fault('is not a device', 'Write it as /dev/sda or /dev/nvme0n1.');
}

function isLabelKey(key: string): boolean {
  const [name = '', prefix, ...more] = key.split('/').reverse();
  return LABEL_WORD.test(name) && (prefix === undefined || isDnsName(prefix)) && more.length === 0;
}

function labels(text: string): [key: string, value: string][] | Fault {
  const pairs = itemsOf(text, /[|,;\r\n]/).map((pair) => pair.split('=').map((part) => part.trim()));
  if (pairs.some((pair) => pair.length !== 2))
    return new Fault('is not a list of labels', 'Write it as type=cp|rack=a.');
  const wrong = pairs.findIndex(
    ([key = '', value = '']) => !isLabelKey(key) || (value !== '' && !LABEL_WORD.test(value)),
  );
  if (wrong === -1) return pairs as [string, string][];
  const remedy = 'Use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.';
  return new Fault(`has a key or value that Kubernetes refuses, in label ${wrong + 1}`, remedy);
}

/** A URL, or the HOST or HOST:PORT that follows a scheme. */
function bmcAddress(text: string): string | Fault {
  const address = normaliseIp(text);
  if (address !== undefined) return address.includes(':') ? `[${address}]` : address;
  const typed = text.replace(/^\w+:\/\//, (scheme) => scheme.toLowerCase());
  const url = typed.includes('://') ? typed : `https://${typed}`;
  // The URL parser reads 10.1 and 010.0.0.1 as addresses, and not the ones that were meant.
  const web = url.replace(/^ipmi/, 'https');
  const host = BMC_URL.test(url) && URL.canParse(web) ? new URL(web).hostname : undefined;
  const isAsTyped = host !== undefined && (host.startsWith('[') || url.toLowerCase().split(/[/:]+/)[1] === host);
  if (isAsTyped && (typed === url || !typed.includes('/'))) return typed;
  return new Fault('is not the address of a BMC', 'Write an IP address, ipmi://HOST:PORT or https://HOST.');
}

function plain(text: string): string | Fault {
  if (text.includes('\uFFFD')) return new Fault('has a character that is not UTF-8', 'Save the file as "CSV UTF-8".');
  if (/\p{Cc}/u.test(text))
    return new Fault('has a line break or control character', 'Remove it, or close the quotes.');
  return text;
}

/** Each reads a cell that is not empty. */
export const READERS = {
  hostname,
  ip_address: ip,
  mac,
  netmask,
  gateway: ip,
  nameservers,
  vlan_id: vlan,
  disk,
  labels,
  failure_domain: plain,
  bmc_ip: bmcAddress,
  bmc_username: plain,
  bmc_password: plain,
} satisfies Record<Column, (text: string) => unknown>;

export type Values = { [Name in Column]?: Exclude<ReturnType<(typeof READERS)[Name]>, Fault> };
