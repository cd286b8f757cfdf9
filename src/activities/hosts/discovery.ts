import { discover } from '../../distributions/etcd/discovery/discover.js';
import { parseRecords, type Probe } from '../../distributions/etcd/discovery/probe.js';
import type { MemberSettings } from '../../model/member.js';
import { RefloatError } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { scriptText } from '../local/scripts.js';
import type { HostShell } from '../ssh/shell.js';

function probeOver(shell: HostShell): Probe {
  return async (...args) => {
    const { code, stdout, stderr } = await shell.run(scriptText('distributions/etcd/discovery/probe.sh'), { args });
    if (code === 0) return parseRecords(stdout);
    throw new RefloatError({
      code: 'DISCOVERY_FAILED',
      message: `Reading how etcd runs ended with exit code ${code}.`,
      remedy: 'Check that the host has a POSIX shell and the base utilities.',
      log: stderr.trimEnd().split('\n').slice(-10),
    });
  };
}

/** How etcd runs on a host, read from its disk and overridden by its spec. It changes nothing there. */
export async function discoverMember(shell: HostShell, host: Host): Promise<MemberSettings> {
  try {
    return await discover(probeOver(shell), host.spec.etcd ?? {});
  } catch (error) {
    if (!(error instanceof RefloatError)) throw error;
    const findings = error.findings.map((finding) => ({ ...finding, host: finding.host ?? host.metadata.name }));
    throw new RefloatError(findings, { transient: error.transient, cause: error.cause });
  }
}
