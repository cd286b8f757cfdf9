import { loadFile } from '../../../../activities/local/documents.js';
import { checkAgainst } from '../../../../model/documents/target.js';
import { clusterIfAny, FAULTS_OF_THE_LIST } from '../../../../model/hardware/list-checks.js';
import { optionSchemas } from '../../../../model/operation.js';
import { runOperation } from '../../operations/run.js';
import type { CheckFlags } from './check-command.js';

export async function check(name: string | undefined, flags: CheckFlags): Promise<void> {
  const options = checkAgainst(optionSchemas.hardwareCheck, { skip: flags.skip }, 'options');
  const { documents } = await loadFile(flags.file, FAULTS_OF_THE_LIST);
  const cluster = clusterIfAny(documents, name);
  const subject = { cluster: cluster?.metadata.name, documents };
  await runOperation('hardwareCheck', name, flags, options, { subject });
}
