// Whether this machine can reach what a restore of each cluster needs. How the cluster stands is for `status`.
import { validateFile } from '../../../activities/local/validation.js';
import { SshPool } from '../../../activities/ssh/pool.js';
import type { HostShell } from '../../../activities/ssh/shell.js';
import { problemsOf } from '../../../activities/store/entries.js';
import { storeOf } from '../../../activities/store/store-of.js';
import { clustersIn, targetOf } from '../../../model/documents/selection.js';
import { resolveTarget } from '../../../model/documents/target.js';
import { type Finding, findingsOf, RefloatError, refuseIfAny } from '../../../model/errors.js';
import { hostedIn, hostedTargetOf } from '../../../model/hosted/target.js';
import type { Target } from '../../../model/resources.js';
import { countOf, formatBytes } from '../../../model/units.js';
import { ageOf } from '../commands/snapshot/common.js';
import { prepareSshAccess } from '../ssh-prompts.js';
import { check, type Check, type Verdict } from './check.js';
import { freeBytesAtHome } from './machine.js';

const HOST_PROGRAMS = ['flock', 'setsid', 'find', 'grep', 'sed'];

async function hostFindings(shell: HostShell): Promise<Finding[]> {
  const script = 'for program; do command -v "$program" >/dev/null || echo "$program"; done';
  const missing = (await shell.run(script, { args: HOST_PROGRAMS })).stdout.split('\n').filter(Boolean);
  return missing.map((program) => ({
    code: 'HOST_PROGRAM_MISSING',
    host: shell.host,
    message: `${program} is not on PATH.`,
    remedy: 'Install util-linux, findutils, grep and sed.',
  }));
}

async function hostsAnswer({ hosts, workers }: Target): Promise<Verdict> {
  const all = await prepareSshAccess([...hosts, ...workers]);
  const pool = new SshPool();
  const asking = all.map((host) =>
    hostFindings(pool.shell(host)).catch((error: unknown) => findingsOf(error, host.metadata.name)),
  );
  const found = await Promise.all(asking).finally(() => pool.close());
  // A restore goes on without a worker.
  refuseIfAny(found.slice(0, hosts.length).flat());
  const ready = found.filter((findings) => findings.length === 0).length;
  return { detail: `${ready} of ${countOf(all.length, 'host')} can be worked on`, findings: found.flat() };
}

async function newestOpens({ name, cluster }: Target): Promise<Verdict> {
  const store = storeOf(cluster);
  if (!store) return { state: 'skipped', detail: 'it has no backup.store' };
  const [newest, ...older] = await store.entries();
  if (newest?.problem) throw new RefloatError(newest.problem);
  if (!newest?.manifest) {
    throw new RefloatError({
      code: 'STORE_EMPTY',
      message: `${store.location} holds no snapshot of ${name}.`,
      remedy: 'Take one with `refloat snapshot save`.',
    });
  }
  const { manifest } = newest;
  if (manifest.encryption) await store.keys.checkOpens(newest.path, manifest.encryption.recipients);
  const isUnpacked = store.s3 !== undefined || manifest.storedSize !== undefined;
  if (isUnpacked && freeBytesAtHome() < manifest.size) {
    throw new RefloatError({
      code: 'HOME_UNUSABLE',
      message: `REFLOAT_HOME has no room to unpack ${newest.name}, which takes ${formatBytes(manifest.size)}.`,
      remedy: 'Make room there, or set REFLOAT_HOME to another folder.',
    });
  }
  return {
    detail: `${newest.name} in ${store.location}, taken ${ageOf(manifest)} ago`,
    findings: [newest, ...older].flatMap(problemsOf),
  };
}

export async function checkFile(file: string, clusterName?: string): Promise<Check[]> {
  let targets: Target[] = [];
  const checks = [
    await check('File', async () => {
      const { documents, warnings } = await validateFile(file);
      targets =
        clusterName === undefined
          ? [
              ...clustersIn(documents).map((cluster) => targetOf(cluster, documents)),
              ...hostedIn(documents).map((hosted) => hostedTargetOf(hosted, documents)),
            ]
          : [resolveTarget(documents, clusterName)];
      return { detail: `${file} is valid`, findings: warnings };
    }),
  ];
  for (const target of targets) {
    checks.push(
      await check(`Hosts of ${target.name}`, () => hostsAnswer(target)),
      await check(`Backup of ${target.name}`, () => newestOpens(target)),
    );
  }
  return checks;
}
