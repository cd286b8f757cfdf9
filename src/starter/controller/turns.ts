import type { Run } from '../../model/management/status.js';
import { countOf } from '../../model/units.js';

export interface Turn extends Pick<Run, 'kind' | 'waitingFor'> {
  /** Clusters that share one etcd are one family. */
  family: string;
}

/**
 * Which operations are open, and who waits for them. The hosts' permits are what keeps two from meeting: this only spares
 * the second its refusal.
 */
export class Turns {
  private readonly open = new Map<string, Turn>();
  /** In the order in which they came. */
  private readonly waitingForRoom = new Set<string>();
  private readonly waitingForFamily = new Set<string>();

  constructor(
    private readonly limit: number,
    private readonly wake: (key: string) => void,
  ) {}

  /** Takes a turn for the workflow, or says why `key` must wait, and wakes it later. */
  take(workflowId: string, turn: Turn, key: string): string | undefined {
    const isInTheWay = ({ family, kind, waitingFor }: Turn): boolean => {
      if (family !== turn.family) return false;
      // These take no permit, and one that hangs on a dying cluster must not hold up its restore.
      if (turn.kind === 'restore') return kind !== 'snapshotSave' && kind !== 'hardwareCheck';
      return !(turn.kind === 'snapshotSave' && waitingFor === 'approval');
    };
    const [other] = [...this.open].find(([id, one]) => id !== workflowId && isInTheWay(one)) ?? [];
    if (other !== undefined) {
      this.waitingForFamily.add(key);
      return `It waits for the workflow ${other} to end.`;
    }
    // A cluster that is down must not wait for the upgrades of others.
    if (turn.kind !== 'restore' && !this.hasRoom()) {
      this.waitingForRoom.add(key);
      return `It waits its turn, since ${countOf(this.limit, 'operation')} may run at once.`;
    }
    this.waitingForRoom.delete(key);
    this.open.set(workflowId, turn);
    return undefined;
  }

  /** With no `turn`, the workflow is not open. */
  note(workflowId: string, turn: Turn | undefined): void {
    const before = this.open.get(workflowId);
    if (turn) this.open.set(workflowId, turn);
    else this.open.delete(workflowId);
    if (before === undefined || (turn && turn.waitingFor === before.waitingFor)) return;
    for (const key of this.waitingForFamily) this.wake(key);
    this.waitingForFamily.clear();
    this.admitNext();
  }

  forget(): void {
    this.open.clear();
  }

  /** One at a time, and again after each reconciliation, since the one woken may no longer want its turn. */
  admitNext(): void {
    const [next] = this.waitingForRoom;
    if (next === undefined || !this.hasRoom()) return;
    this.waitingForRoom.delete(next);
    this.wake(next);
  }

  private hasRoom(): boolean {
    return (
      [...this.open.values()].filter(({ kind, waitingFor }) => kind !== 'restore' && !waitingFor).length < this.limit
    );
  }
}
