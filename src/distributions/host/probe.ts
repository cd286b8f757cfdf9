import type { MemberSettings } from '../../model/member.js';

/** One record of probe.sh. */
export interface ProbeRecord {
  kind: string;
  name: string;
  body: string;
}

/** Asks probe.sh one question on a host. */
export type Probe = (
  question: 'facts' | 'units' | 'services' | 'files' | 'paths' | 'program' | 'version' | 'versions',
  ...args: string[]
) => Promise<ProbeRecord[]>;

export interface HostFacts {
  hostname: string;
  machineId: string;
  /** The account that Refloat works as. */
  user: string;
  /** Absent unless systemd is running the host. */
  systemdVersion?: number;
}

export interface HostFile {
  path: string;
  /** Absent when the file cannot be read. */
  text?: string;
}

export function parseRecords(output: string): ProbeRecord[] {
  const fields = output.split('\0');
  return Array.from({ length: Math.floor(fields.length / 3) }, (_, index) => {
    const [kind = '', name = '', body = ''] = fields.slice(index * 3, index * 3 + 3);
    return { kind, name, body };
  });
}

export function factsFrom(records: ProbeRecord[]): HostFacts {
  const fact = (wanted: string): string | undefined =>
    records.find(({ kind, name }) => kind === 'fact' && name === wanted)?.body;
  const systemd = fact('systemd');
  return {
    hostname: fact('hostname') ?? '',
    machineId: fact('machine-id') ?? '',
    user: fact('user') ?? '',
    systemdVersion: systemd === undefined ? undefined : Number(/\d+/.exec(systemd)?.[0] ?? 0),
  };
}

export function filesFrom(records: ProbeRecord[]): HostFile[] {
  return records
    .filter(({ kind }) => kind === 'file' || kind === 'unreadable')
    .map(({ kind, name, body }) => ({ path: name, text: kind === 'file' ? body : undefined }));
}

async function byPattern(probe: Probe, question: 'files' | 'paths', patterns: string[]): Promise<ProbeRecord[][]> {
  const groups: ProbeRecord[][] = [];
  for (const record of patterns.length > 0 ? await probe(question, ...patterns) : []) {
    if (record.kind === 'pattern') groups.push([]);
    else groups.at(-1)?.push(record);
  }
  return groups;
}

/** The files that match each pattern, in one round trip. */
export async function readFiles(probe: Probe, patterns: string[]): Promise<HostFile[][]> {
  return (await byPattern(probe, 'files', patterns)).map(filesFrom);
}

/** The paths that match each pattern, in one round trip. */
export async function findPaths(probe: Probe, patterns: string[]): Promise<string[][]> {
  return (await byPattern(probe, 'paths', patterns)).map((records) => records.map(({ name }) => name));
}

/** Looks a program up in `searchPath`, or else in the login's. A script comes with its text. */
export async function findProgram(
  probe: Probe,
  name: string,
  searchPath = '',
): Promise<{ path: string; script?: string } | undefined> {
  const records = await probe('program', name, searchPath);
  return records[0] && { path: records[0].name, script: filesFrom(records)[0]?.text };
}

export function versionsFrom(records: ProbeRecord[]): { version?: string; tools: MemberSettings['tools'] } {
  const tools = records.flatMap(({ kind, name: path, body }) => {
    const [, program, version] = /^(etcdutl|etcdctl) version: (\S+)/m.exec(body) ?? [];
    return kind === 'tool' && version ? [{ path, program: program as 'etcdutl' | 'etcdctl', version }] : [];
  });
  const etcd = records.find(({ kind }) => kind === 'etcd');
  return { version: /^etcd Version: (\S+)/m.exec(etcd?.body ?? '')?.[1], tools };
}
