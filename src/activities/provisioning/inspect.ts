import { pathsOf } from '../../distributions/etcd/build/blueprint.js';
import { inspection, parseInspection } from '../../distributions/etcd/build/steps.js';
import type { Setup } from '../../model/build/setup.js';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { nameOf } from '../../model/spares.js';
import { stateDirOf } from '../../model/survey.js';
import { runSurvey } from '../hosts/survey.js';
import { persist } from '../patience.js';
import { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import { configurationOf, givenArguments } from './configuration.js';

export interface InspectRequest {
  hosts: Host[];
  /** The flags whose values are of interest. */
  flags: string[];
}

export interface Inspected {
  setups: Setup[];
  failures: Finding[];
}

/** Whatever is wrong with a host's etcd is the survey's to report. */
function unlessAboutEtcd(error: unknown): undefined {
  if (error instanceof RefloatError && error.findings[0]?.code.startsWith('ETCD_')) return undefined;
  throw error;
}

async function inspectHost(pool: SshPool, host: Host, flags: string[]): Promise<Setup> {
  const shell = pool.shell(host);
  const [configuration, state] = await Promise.all([
    configurationOf(shell, host).catch(unlessAboutEtcd),
    new Journal(shell, stateDirOf(host), '').show(),
  ]);
  const paths = pathsOf(host, configuration?.unit);
  const found = parseInspection(
    await runSurvey(shell, inspection(host.spec.address, paths)),
    paths.dataDir,
    Date.now(),
  );
  return { host: nameOf(host), ...found, ...state, arguments: configuration && givenArguments(configuration, flags) };
}

/** Changes nothing. A host that stays out of reach for `patienceMs` is a failure in the result. */
export async function inspectHosts(
  pool: SshPool,
  { hosts, flags }: InspectRequest,
  patienceMs: number,
  signal: AbortSignal,
): Promise<Inspected> {
  const looks = await Promise.all(
    hosts.map((host) =>
      persist(() => inspectHost(pool, host, flags), patienceMs, signal).then(
        (setup): Inspected => ({ setups: [setup], failures: [] }),
        (error: unknown): Inspected => ({
          setups: [],
          failures: findingsOf(error).map((finding) => ({ ...finding, host: nameOf(host) })),
        }),
      ),
    ),
  );
  signal.throwIfAborted();
  return { setups: looks.flatMap(({ setups }) => setups), failures: looks.flatMap(({ failures }) => failures) };
}
