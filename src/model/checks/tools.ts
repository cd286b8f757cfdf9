import type { Finding } from '../errors.js';
import type { Tool } from '../situation.js';
import type { Member } from '../survey.js';
import { minorRank } from '../versions.js';

const [V3_4, V3_5, V3_6] = [minorRank('3.4'), minorRank('3.5'), minorRank('3.6')];

/** A host, or the worker when `host` is absent. */
export interface Lender {
  host?: string;
  arch: string;
  tools: Tool[];
}

export type ToolChoice = { lent: false; path: string } | { lent: true; path: string; lender?: string };

function canRestoreFor({ program, version }: Tool, etcdVersion: string): boolean {
  const [tool, etcd] = [minorRank(version), minorRank(etcdVersion)];
  if (tool === etcd) return program === 'etcdutl' || tool < V3_6;
  // 3.4's tool leaves the old raft term in the database, which the first releases of 3.5 mishandle.
  if (tool === V3_4 && etcd === V3_5) return !/^v?3\.5\.[0-3]\b/.test(etcdVersion);
  return tool === V3_5 && etcd === V3_4;
}

/** Those of etcd's own minor version come first. */
export function usableTools(tools: Tool[], etcdVersion: string): Tool[] {
  const distance = (tool: Tool): number => Math.abs(minorRank(etcdVersion) - minorRank(tool.version));
  return tools.filter((tool) => canRestoreFor(tool, etcdVersion)).toSorted((a, b) => distance(a) - distance(b));
}

export function chooseTool({ settings, facts }: Member, members: Member[], worker?: Lender): ToolChoice | undefined {
  const [own] = usableTools(settings.tools, settings.version);
  if (own !== undefined) return { lent: false, path: own.path };

  const lenders: Lender[] = members.map(({ host, facts, settings }) => ({
    host,
    arch: facts.arch,
    tools: settings.tools,
  }));
  for (const { host, arch, tools } of worker === undefined ? lenders : [...lenders, worker]) {
    const [tool] = usableTools(tools, settings.version);
    if (tool !== undefined && arch === facts.arch) return { lent: true, path: tool.path, lender: host };
  }
  return undefined;
}

export function noTool({ host, settings }: Member): Finding {
  return {
    code: 'RESTORE_TOOL_MISSING',
    host,
    message: `It has no etcdutl or etcdctl that can restore for etcd ${settings.version}, and there is none to lend it.`,
    remedy: "Install that version's tools on any member or on this machine's PATH, or set `etcd.restoreTool`.",
  };
}
