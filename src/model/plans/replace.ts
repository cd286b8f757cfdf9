import type { Replacement } from '../checks/replace.js';
import type { Plan } from '../operation.js';
import type { Situation } from '../situation.js';
import { afterwards, clusterNow, takeOverWarnings } from './common.js';

export function replacePlan(situation: Situation, { member, cluster, seat }: Replacement): Plan {
  const { host, facts } = member;
  const steps = [
    'hold etcd down',
    ...(seat ? ['leave the cluster'] : []),
    'kill etcd',
    `set data aside in ${facts.dataWork}`,
    "fetch the cluster's data as a learner",
    'start etcd',
    'become a voter',
  ];
  return {
    title: `Give ${host} a fresh copy of the data of ${situation.target.name}`,
    facts: [
      clusterNow(situation),
      { label: 'Outage', value: member.status?.isLeader && seat ? 'one election, since it is the leader' : 'none' },
      afterwards([...cluster.serving.map((other) => other.host), host].sort()),
    ],
    hosts: [{ host, steps }],
    warnings: takeOverWarnings(situation),
  };
}
