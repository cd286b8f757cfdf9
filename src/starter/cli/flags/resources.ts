import { resolve } from 'node:path';
import type { Command } from 'commander';
import { readResourcesFrom, resourceSource } from '../../../activities/local/resource-source.js';
import { dnsLabel, notBlank } from './values.js';

export interface ResourceFlags {
  context?: string;
  namespace?: string;
}

/** These have a file too, and write it or only glance at it. */
const FOR_FILES_ONLY = ['init', 'worker'];

export function withResourceFlags(command: Command): Command {
  return command
    .option('--context <name>', 'read the resources of this kubeconfig context', notBlank)
    .option('-n, --namespace <name>', "read the resources of this namespace (default: the context's)", dnsLabel);
}

export function useResources({ context, namespace }: ResourceFlags, defaultRoot?: string): void {
  const root = process.env.REFLOAT_FOLDER_ROOT || defaultRoot;
  readResourcesFrom({ context, namespace, folderRoot: root && resolve(root) });
}

export const readsResources = (): boolean => resourceSource() !== undefined;

function takeFlags(command: Command): void {
  const { context, namespace, map } = command.opts<ResourceFlags & { map?: object }>();
  if ((context ?? namespace) === undefined) return;
  if (command.getOptionValueSource('file') === 'cli') command.error('give either a file, or --context and -n');
  if (map) command.error('--map rewrites a file. Make one with `refloat export`');
  useResources({ context, namespace });
  command.setOptionValue('file', `the namespace ${namespace ?? `of ${context}`}`);
  // Else each action would hand them on to its workflow, as options.
  for (const name of ['context', 'namespace']) delete command.opts()[name];
}

/** Every command that reads the file can read a Kubernetes namespace in its place. */
export function offerResources(parent: Command): void {
  for (const command of parent.commands) {
    const readsFile = command.options.some(({ long }) => long === '--file') && !FOR_FILES_ONLY.includes(command.name());
    if (readsFile)
      withResourceFlags(command.optionsGroup('In place of a file:')).hook('preAction', (_, acting) =>
        takeFlags(acting),
      );
    offerResources(command);
  }
}
