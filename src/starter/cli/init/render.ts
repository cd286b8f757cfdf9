import { homedir } from 'node:os';
import { relative, sep } from 'node:path';
import { Document as YamlDocument, isMap, visit } from 'yaml';
import { mapWorkerPaths } from '../../../model/documents/references.js';
import type { Document, EtcdCluster, Host } from '../../../model/resources.js';

const HEADING = `# Written by \`refloat init\`. Paths are relative to this file.
# etcd's unit, folders, URLs and certificates are read from each host whenever they are needed.
`;

const ON_ONE_LINE = ['metadata', 'hostSelector', 'store', 'privateKey', 'knownHosts', 'config', 'password'];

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
      if (isMap(value) && ON_ONE_LINE.includes(String(key))) value.flow = true;
    },
  });
  return (comment ? `# ${comment}\n` : '') + yaml.toString({ lineWidth: 0 });
}

/** The text of a file in `folder`, from documents whose paths are absolute. */
export function renderFile(folder: string, hosts: { host: Host; isChecked: boolean }[], cluster: EtcdCluster): string {
  const comments = [
    ...hosts.map(({ isChecked }) =>
      isChecked ? undefined : 'Not checked: init could not read this host. Correct its address and login if need be.',
    ),
    'Keep the store on a disk that is not lost with the hosts.',
  ];
  const documents = mapWorkerPaths([...hosts.map(({ host }) => host), cluster], (path) => portablePath(folder, path));
  return HEADING + documents.map((document, index) => renderDocument(document, comments[index])).join('---\n');
}
