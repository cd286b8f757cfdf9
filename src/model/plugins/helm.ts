import { DEFAULT_PLUGIN_TIMEOUT, type PluginHelm } from '../spec/plugin.js';
import { toMilliseconds } from '../units.js';
import type { Plugin } from '../resources.js';

export interface Release {
  name: string;
  namespace: string;
}

/** The names of the files that helm is given. */
export const HELM_FILES = { archive: 'chart.tgz', values: 'values.yaml', valuesFrom: 'more-values.yaml' };

export const timeoutOf = ({ spec }: Plugin): number => toMilliseconds(spec.timeout ?? DEFAULT_PLUGIN_TIMEOUT);

export const releaseOf = (plugin: string, { name = plugin, namespace = 'default' }: PluginHelm): Release => ({
  name,
  namespace,
});

/** helm gives up first, so that it says why, and leaves no release pending. */
const patience = (timeoutMs: number): string => `--timeout=${Math.ceil((timeoutMs * 0.9) / 1000)}s`;

/** It does not wait for pods: a CNI is installed before any Node can run one. `folder` has the files. */
export function installArguments(plugin: Plugin, folder: string): string[] {
  const helm = plugin.spec.helm!;
  const { name, namespace } = releaseOf(plugin.metadata.name, helm);
  const values = (['values', 'valuesFrom'] as const).filter((field) => helm[field] !== undefined);
  return [
    ...['upgrade', '--install', '--create-namespace', `--namespace=${namespace}`, patience(timeoutOf(plugin))],
    ...(['repo', 'version'] as const).flatMap((flag) => (helm[flag] === undefined ? [] : `--${flag}=${helm[flag]}`)),
    ...values.map((field) => `--values=${folder}/${HELM_FILES[field]}`),
    ...['--', name, helm.chart ?? `${folder}/${HELM_FILES.archive}`],
  ];
}

export function uninstallArguments({ name, namespace }: Release, timeoutMs: number): string[] {
  return ['uninstall', '--ignore-not-found', `--namespace=${namespace}`, patience(timeoutMs), '--', name];
}
