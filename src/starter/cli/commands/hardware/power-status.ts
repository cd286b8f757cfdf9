import { readPower } from '../../../../activities/bmc/power.js';
import { loadDocuments } from '../../../../activities/local/documents.js';
import { hostsIn } from '../../../../model/documents/selection.js';
import { RefloatError } from '../../../../model/errors.js';
import type { CommonFlags } from '../../flags/common.js';
import { emit, note, table } from '../../output.js';
import { renderFindings } from '../../views/findings.js';
import { askEach, hostsNamed } from './power-hosts.js';

export async function powerStatus(names: string[], flags: CommonFlags): Promise<void> {
  const documents = await loadDocuments(flags.file);
  const chosen = names.length > 0 ? hostsNamed(names, documents) : hostsIn(documents).filter(({ spec }) => spec.bmc);
  if (chosen.length === 0) {
    const remedy = 'Give the Hosts bmc.url, bmc.username and bmc.password.';
    throw new RefloatError({ code: 'BMC_MISSING', message: `No Host in ${flags.file} has a bmc.`, remedy });
  }

  const asked = await askEach(chosen, (host) => readPower(host));
  const hosts = asked.map(({ host, answer }, index) => ({
    host,
    power: answer ?? 'unknown',
    bmc: chosen[index]?.spec.bmc?.url,
  }));
  const findings = asked.flatMap((one) => one.findings);
  const [problem] = findings;
  const rows = hosts.map(({ host, power, bmc }) => [host, power, bmc ?? '']);
  const report = { version: 1, outcome: problem ? 'failed' : 'done', code: problem?.code ?? 'OK', hosts, findings };
  emit(flags, report, table([['HOST', 'POWER', 'BMC'], ...rows]));
  if (problem) note(renderFindings(findings));
  process.exitCode = problem ? 1 : 0;
}
