import type { DrillPrograms, Reading } from '../model/drills/verdict.js';
import type { Instruction } from '../model/instruction.js';
import type { Decimal } from '../model/member.js';
import { factsIn, scripted } from './host/scripted.js';

const NAME = 'restore into a scratch etcd';
const POD_SCRIPTS = ['host/processes', 'kubeadm/static-pods', 'kubeadm/image', 'etcd/drill', 'kubeadm/drill'];

/** It takes a snapshot of `bytes` on its standard input, and works in a folder of its own under `folder`/drills. */
export function drillInstruction(
  programs: DrillPrograms,
  folder: string,
  { bytes, revision }: { bytes: number; revision: Decimal },
): Instruction {
  const env = { STATE_DIR: folder, BYTES: String(bytes), REVISION: revision };
  if ('dataFlag' in programs)
    return scripted(NAME, POD_SCRIPTS, ['drill_from_pod'], { ...env, DATA_FLAG: programs.dataFlag });
  const { etcd, etcdctl, restoreTool } = programs;
  return scripted(NAME, ['etcd/drill'], ['drill'], { ...env, ETCD: etcd, ETCDCTL: etcdctl, RESTORE_TOOL: restoreTool });
}

/** Undefined when the script came to no result. */
export function readingIn(output: string, log: string[]): Reading | undefined {
  const facts = factsIn(output);
  const rejected = (['restore', 'start', 'read'] as const).find((stage) => stage === facts.text('rejected'));
  if (rejected) return { rejected, log };
  const [revision, keys] = [facts.text('revision'), facts.text('keys')];
  return [revision, keys].every((one) => /^[0-9]+$/.test(one)) ? { revision, keyCount: Number(keys) } : undefined;
}
