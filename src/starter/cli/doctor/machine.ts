// What an operation needs of this machine, whatever the cluster.
import { existsSync, mkdtempSync, rmdirSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Finding, messageOf, RefloatError } from '../../../model/errors.js';
import { formatBytes } from '../../../model/units.js';
import { homePath, makePrivateFolder, unusableHome } from '../../processes/folders.js';
import { findInstalled } from '../../temporal/binary.js';
import { findService, usesEmbedded } from '../../temporal/service.js';
import { embeddedPaths, settings } from '../../temporal/settings.js';
import type { TemporalFlags } from '../flags/common.js';
import { withSession } from '../operations/session.js';
import { note } from '../output.js';
import { check, type Check, type Verdict } from './check.js';

const NO_LOGIN: Finding = {
  code: 'TEMPORAL_NO_LOGIN',
  message: 'The embedded server has no login, so while it runs, every user of this machine is root on your hosts.',
  remedy: 'On a shared machine, set TEMPORAL_ADDRESS to a service that asks for a certificate or a key.',
};

/** Only a runner loads Temporal's native code, so nothing else shows that it cannot be. */
async function workerLoads(): Promise<Verdict> {
  const detail = `Node ${process.versions.node} on ${process.platform}-${process.arch}`;
  await import('@temporalio/worker').catch((error: unknown) => {
    throw new RefloatError({
      code: 'PLATFORM_UNSUPPORTED',
      message: `Temporal's worker does not load with ${detail}: ${messageOf(error).split('\n')[0]}.`,
      remedy: 'Install Refloat again, on Linux with glibc on amd64 or arm64.',
    });
  });
  return { detail };
}

export function freeBytesAtHome(): number {
  const { bavail, bsize } = statfsSync(makePrivateFolder(homePath()));
  return bavail * bsize;
}

function homeIsUsable(): Verdict {
  const home = makePrivateFolder(homePath());
  try {
    rmdirSync(mkdtempSync(join(home, 'doctor-')));
  } catch (error) {
    throw unusableHome(home, error);
  }
  const exposed: Finding = {
    code: 'HOME_EXPOSED',
    message: `Other users may look into ${home}.`,
    remedy: 'Give it the mode 0700.',
  };
  const findings = statSync(home).mode & 0o077 ? [exposed] : [];
  return { detail: `${home}, ${formatBytes(freeBytesAtHome())} free`, findings };
}

function temporalAnswers(flags: TemporalFlags): Promise<Verdict> {
  if (usesEmbedded(flags) && !existsSync(embeddedPaths.binary) && findInstalled() === undefined) {
    throw new RefloatError({
      code: 'TEMPORAL_MISSING',
      message: '`temporal` is not installed, so the first operation would need the internet to download it.',
      remedy: `Put version ${settings.release.version} on PATH, or have \`refloat ui\` download it now.`,
    });
  }
  return withSession(findService(flags, note), async ({ service, client }) => {
    const { serverVersion } = await client.workflowService.getSystemInfo({});
    const where = `at ${service.connection.address}, namespace ${service.namespace}`;
    return {
      detail: `${service.isEmbedded ? 'embedded server' : 'server'} ${serverVersion} ${where}`,
      findings: service.isEmbedded ? [NO_LOGIN] : [],
    };
  });
}

export async function checkMachine(flags: TemporalFlags): Promise<Check[]> {
  return [
    await check('Worker', workerLoads),
    await check('REFLOAT_HOME', homeIsUsable),
    await check('Temporal', () => temporalAnswers(flags)),
  ];
}
