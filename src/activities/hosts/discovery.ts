import type { Discovered } from '../../distributions/distribution.js';
import { parseRecords, type Probe } from '../../distributions/host/probe.js';
import { distributionOf, recogniseAll } from '../../distributions/index.js';
import { RefloatError } from '../../model/errors.js';
import type { Layout } from '../../model/kubernetes.js';
import type { MemberSettings } from '../../model/member.js';
import type { Host } from '../../model/resources.js';
import { scriptText } from '../local/scripts.js';
import type { HostShell } from '../ssh/shell.js';

const NOT_FOUND = ['ETCD_NOT_FOUND', 'SERVER_NOT_FOUND', 'WORKER_NOT_FOUND'];

function probeOver(shell: HostShell): Probe {
  return async (...args) => {
    const { code, stdout, stderr } = await shell.run(scriptText('distributions/host/probe.sh'), { args });
    if (code === 0) return parseRecords(stdout);
    throw new RefloatError({
      code: 'DISCOVERY_FAILED',
      message: `Reading how the cluster runs ended with exit code ${code}.`,
      remedy: 'Check that the host has a POSIX shell and the base utilities.',
      log: stderr.trimEnd().split('\n').slice(-10),
    });
  };
}

/** Asks a host's disk, and names the host in whatever goes wrong. */
export async function withProbe<T>(shell: HostShell, ask: (probe: Probe) => Promise<T>): Promise<T> {
  try {
    return await ask(probeOver(shell));
  } catch (error) {
    if (!(error instanceof RefloatError)) throw error;
    const findings = error.findings.map((finding) => ({ ...finding, host: finding.host ?? shell.host }));
    throw new RefloatError(findings, { transient: error.transient, cause: error.cause });
  }
}

/** Like `withProbe`, but when the distribution is not found, it says which other one is there. */
export function expecting<T>(
  shell: HostShell,
  { distribution }: Layout,
  ask: (probe: Probe) => Promise<T>,
): Promise<T> {
  return withProbe(shell, (probe) =>
    ask(probe).catch(async (error: unknown) => {
      if (!(error instanceof RefloatError) || !NOT_FOUND.includes(error.findings[0]?.code ?? '')) throw error;
      const found = await recogniseAll(probe).catch(() => []);
      const [other] = found;
      if (other === undefined || found.some((one) => one.distribution === distribution)) throw error;
      throw new RefloatError({
        code: 'DISTRIBUTION_MISMATCH',
        message: `It is a ${other.role} of ${other.distribution}, and the file says ${distribution}.`,
        remedy: 'Take it out of the file, or let `refloat init` write a file for its cluster.',
      });
    }),
  );
}

/** What runs on a server, read from its disk and overridden by its spec. It changes nothing there. */
export function discoverServer(shell: HostShell, host: Host, layout: Layout): Promise<Discovered> {
  return expecting(shell, layout, (probe) => distributionOf(layout).discover(probe, host, layout));
}

/** How standalone etcd runs on a host. */
export async function discoverMember(shell: HostShell, host: Host): Promise<MemberSettings> {
  return (await discoverServer(shell, host, { distribution: 'etcd' })).etcd!;
}
