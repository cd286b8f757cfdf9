import type { Finding } from '../errors.js';
import type { Tool } from '../situation.js';
import type { Member } from '../survey.js';
import { minorRank } from '../versions.js';

const FIRST_WITHOUT_ETCDCTL_RESTORE = minorRank('3.6');

/** A host, or the worker when `host` is absent. */
export interface Lender {
  host?: string;
  arch: string;
  tools: Tool[];
}

export type ToolChoice = { lent: false; path: string } | { lent: true; path: string; lender?: string };

/** Best first. A tool of the minor version before etcd's is etcd's own upgrade path. */
export function usableTools(tools: Tool[], etcdVersion: string): Tool[] {
  const age = (tool: Tool): number => minorRank(etcdVersion) - minorRank(tool.version);
  return tools
    .filter((tool) => age(tool) === 0 || age(tool) === 1)
    .filter((tool) => tool.program === 'etcdutl' || minorRank(tool.version) < FIRST_WITHOUT_ETCDCTL_RESTORE)
    .toSorted((a, b) => age(a) - age(b));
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
