import { homedir } from 'node:os';
import { relative, sep } from 'node:path';
import { Document as YamlDocument, isMap, visit, type YAMLMap, type YAMLSeq } from 'yaml';
import { mapWorkerPaths } from '../../../model/documents/references.js';
import type { Document, Host } from '../../../model/resources.js';
import { isWorker, type Adoption, type Listed } from './documents.js';

const HEADING = `# Written by \`refloat init\`. Paths are relative to this file.
# Units, folders, URLs and certificates are read from each host whenever they are needed.
`;
const NOT_CHECKED = 'Not checked: init could not read this host. Correct its address and login if need be.';
const ABOUT_STORE = 'Keep the store on a disk that is not lost with the hosts.';

const ON_ONE_LINE = ['metadata', 'hostSelector', 'store', 'etcdRef'];

/** The shortest way to name a path that still holds when the file's folder moves to another machine. */
function portablePath(folder: string, path: string): string {
  const under = (base: string, prefix: string): string | undefined => {
    const rest = relative(base, path);
    return rest.split(sep)[0] === '..' ? undefined : prefix + rest;
  };
  return under(folder, './') ?? under(homedir(), '~/') ?? path;
}

function renderDocument(document: Document, comment?: string): string {
  // YAML 1.1 is the stricter about quotes, so a host named `no` is text to every reader.
  const yaml = new YamlDocument(document, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(yaml, {
    Pair(_, { key, value }) {
      if (
        isMap(value) &&
        (ON_ONE_LINE.includes(String(key)) || value.has('file') || value.has('env')) &&
        !value.has('s3')
      )
        value.flow = true;
    },
  });
  return (comment ? `# ${comment}\n` : '') + yaml.toString({ lineWidth: 0 });
}

/** One line for each worker. Those with the first one's SSH settings share them by an anchor. */
function renderWorkers(workers: Host[]): string {
  const yaml = new YamlDocument(workers, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  const shared = yaml.getIn([0, 'spec', 'ssh']) as YAMLMap | undefined;
  const loginOf = (index: number): string => JSON.stringify(workers[index]?.spec.ssh);
  (yaml.contents as YAMLSeq<YAMLMap>).items.forEach((item, index) => {
    item.flow = true;
    if (shared && index > 0 && loginOf(index) === loginOf(0))
      item.setIn(['spec', 'ssh'], yaml.createAlias(shared, shared.anchor ? undefined : 'ssh'));
  });
  return `# The workers. A restore restarts each over SSH.\n${yaml.toString({ lineWidth: 0 })}`;
}

interface Contents extends Pick<Adoption, 'clusters'> {
  members: Pick<Listed, 'host' | 'isChecked' | 'roles'>[];
}

/** The text of a file in `folder`, from documents whose paths are absolute. */
export function renderFile(folder: string, { members, clusters }: Contents): string {
  const portable = <One extends Document>(documents: One[]): One[] =>
    mapWorkerPaths(documents, (path) => portablePath(folder, path)) as One[];
  const servers = members.filter((one) => !isWorker(one));
  const workers = portable(members.filter(isWorker).map(({ host }) => host));
  const parts = [
    ...portable(servers.map(({ host }) => host)).map((host, index) =>
      renderDocument(host, servers[index]!.isChecked ? undefined : NOT_CHECKED),
    ),
    ...(workers.length > 0 ? [renderWorkers(workers)] : []),
    ...portable(clusters).map((cluster) => renderDocument(cluster, cluster.spec.backup?.store.path && ABOUT_STORE)),
  ];
  return HEADING + parts.join('---\n');
}
