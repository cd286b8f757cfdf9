// The part of `apply` that installs a file's plugins.
import type { Outline } from '../../../activities/plugins/direct.js';
import { suggestOneOf } from '../../../model/documents/suggest.js';
import { RefloatError } from '../../../model/errors.js';
import { timeoutOf } from '../../../model/plugins/helm.js';
import { inDependencyOrder, isMeantFor, pluginsIn } from '../../../model/plugins/plugins.js';
import type { Plugin } from '../../../model/resources.js';
import { DEFAULT_PLUGIN_TIMEOUT } from '../../../model/spec/plugin.js';
import { listOf, toMilliseconds } from '../../../model/units.js';
import { allOf } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import { glance } from '../backups/glance.js';
import type { Change } from '../change.js';
import { withScratch } from '../clean-up.js';
import { withServerPermits } from '../server-permits.js';

type Apply = Operation<'apply'>;

function checkUninstall({ options, target }: Apply, wanted: Plugin[], installed: string[]): void {
  for (const name of options.uninstall ?? []) {
    if (wanted.some(({ metadata }) => metadata.name === name)) {
      const message = `The file has the plugin ${name} for ${target.name}, so the next apply would install it again.`;
      throw new RefloatError({ code: 'FIELD_CONFLICT', message, remedy: 'Take it out of the file first.' });
    }
    if (installed.includes(name)) continue;
    const remedy = installed.length > 0 ? suggestOneOf(name, installed) : 'It has none.';
    throw new RefloatError({ code: 'PLUGIN_UNKNOWN', message: `${target.name} has no plugin named ${name}.`, remedy });
  }
}

function deletions(name: string, installed: Outline | undefined, wanted?: Outline): string[] {
  const going = installed?.parts.filter((part) => !wanted?.parts.includes(part)) ?? [];
  return going.length > 0 ? [`Of ${name}, these are deleted, with whatever they hold: ${listOf(going)}.`] : [];
}

async function set(operation: Apply, name: string, plugin?: Plugin): Promise<void> {
  const waitMs = plugin ? timeoutOf(plugin) : toMilliseconds(DEFAULT_PLUGIN_TIMEOUT);
  await operation.pauseIfAsked();
  operation.failure = {
    outcome: 'failed',
    summary: `The plugin ${name} failed. Mend the cause, and \`refloat apply\` goes on from there.`,
  };
  await operation
    .step(`${plugin ? 'install' : 'uninstall'} ${name}`, { timeoutMs: waitMs + operation.timeouts.step })
    .setPlugin({ operation: operation.id, target: operation.asWritten, name, plugin, waitMs });
}

export async function planPlugins(operation: Apply, isToBeBuilt: boolean): Promise<Change | undefined> {
  const {
    asWritten: target,
    options: { uninstall = [] },
  } = operation;
  const wanted = inDependencyOrder(
    pluginsIn(operation.documents).filter((plugin) => isMeantFor(plugin, target.cluster)),
  );
  if (wanted.length + uninstall.length === 0) return undefined;
  const outlines = await allOf(wanted.map((plugin) => operation.quietly().outlinePlugin(plugin)));
  const installed = isToBeBuilt
    ? {}
    : await operation.step('look at the plugins', { reconnectMs: BRIEF_PATIENCE_MS }).listPlugins(target);
  checkUninstall(operation, wanted, Object.keys(installed));
  for (const name of Object.keys(installed).filter(
    (one) => !uninstall.includes(one) && !wanted.some(({ metadata }) => metadata.name === one),
  ))
    operation.next.push(
      `The plugin ${name} is installed, and not in the file. \`refloat apply --uninstall ${name}\` removes it.`,
    );

  const due = wanted.filter(({ metadata }, index) => installed[metadata.name]?.digest !== outlines[index]!.digest);
  const names = due.map(({ metadata }) => metadata.name);
  const facts = Object.entries({ Uninstall: uninstall, Install: names }).flatMap(([label, all]) =>
    all.length > 0 ? { label, value: listOf(all) } : [],
  );
  if (facts.length === 0) return undefined;
  return {
    facts,
    hosts: [],
    warnings: [
      ...uninstall.flatMap((name) => deletions(name, installed[name])),
      ...wanted.flatMap(({ metadata: { name } }, index) => deletions(name, installed[name], outlines[index])),
    ],
    async carryOut() {
      operation.phase('plugins');
      operation.widen();
      const seen = await glance(operation, 'look at the hosts', operation.options);
      const setting = withServerPermits(operation, seen, 'plugins', async () => {
        for (const name of uninstall) await set(operation, name);
        for (const plugin of due) await set(operation, plugin.metadata.name, plugin);
      });
      await withScratch(operation, setting);
      return {
        summary: facts.map(({ label, value }) => `${label}ed ${value}.`).join(' '),
        result: { installed: names, uninstalled: uninstall },
      };
    },
  };
}
