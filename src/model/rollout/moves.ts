import type { Voter } from '../quorum.js';

/** A Host, as far as choosing between them goes. */
export interface Place {
  host: string;
  /** Empty for Hosts that name none, which then share one. */
  domain: string;
  /** Why no member may stay here, when none may. */
  unwanted?: 'annotated' | 'unselected';
}

export interface Placed extends Place {
  health: Voter['health'];
  isLearner: boolean;
  isLeader: boolean;
  /** Its host answers, so it can be cleared once the member has left. */
  isReachable: boolean;
  /** It has its data, so it can be restarted where it is. */
  canRestart: boolean;
  /** How its version and arguments differ from the spec. */
  differences: string[];
}

/** A cluster, reduced to what decides the next move. */
export interface Standing {
  members: Placed[];
  /** Selected Hosts that a member could be installed on. */
  spares: Place[];
  /** Hosts that have lost their seat, and are not cleared yet. */
  strays: Place[];
}

export interface Wish {
  replicas: number;
  /** Members keep their hosts, as adopted ones do, unless the Host is unwanted. */
  inPlace?: boolean;
  /** Of equals this one goes last. It led when the plan was made, so leadership moves at most once. */
  last?: string;
  /** Only replace this dead member. */
  heal?: string;
}

export interface Move {
  /** `join` starts a learner, `remove` takes a seat away, `retire` clears a host, and `update` restarts in place. */
  kind: 'join' | 'promote' | 'moveLeader' | 'remove' | 'retire' | 'update';
  host: string;
  reason: string;
  /** Who is to lead. */
  to?: string;
  /** Clients are not served meanwhile. */
  isOutage?: true;
}

const placeOf = ({ host, domain, unwanted }: Place): Place => ({ host, domain, unwanted });

/** How the cluster stands once a move has succeeded. */
export function afterMove({ members, spares, strays }: Standing, { kind, host, to }: Move): Standing {
  const isHere = (place: Place): boolean => place.host === host;
  const changed = (change: Partial<Placed>): Standing => ({
    members: members.map((member) => (isHere(member) ? { ...member, ...change } : member)),
    spares,
    strays,
  });
  switch (kind) {
    case 'join': {
      const fresh = {
        health: 'healthy',
        isLearner: true,
        isLeader: false,
        isReachable: true,
        canRestart: true,
      } as const;
      const joined = spares.filter(isHere).map((spare) => ({ ...spare, ...fresh, differences: [] }));
      return { members: [...members, ...joined], spares: spares.filter((spare) => !isHere(spare)), strays };
    }
    case 'promote':
      return changed({ isLearner: false });
    case 'update':
      return changed({ differences: [], health: 'healthy' });
    case 'moveLeader':
      return { members: members.map((member) => ({ ...member, isLeader: member.host === to })), spares, strays };
    case 'remove': {
      const left = members.filter((member) => isHere(member) && member.isReachable).map(placeOf);
      return { members: members.filter((member) => !isHere(member)), spares, strays: [...strays, ...left] };
    }
    case 'retire': {
      const freed = strays.filter((stray) => isHere(stray) && !stray.unwanted);
      return { members, spares: [...spares, ...freed], strays: strays.filter((stray) => !isHere(stray)) };
    }
  }
}
