// Renews Kubernetes's certificates with the distribution's own program, and restarts each server on them.
import { CancellationScope } from '@temporalio/workflow';
import { oldCertificatesFolder } from '../../../distributions/certificates.js';
import { onEach } from '../../../distributions/distribution.js';
import { dueKubeletCertificates, standingAt } from '../../../model/certificates/inventory.js';
import { checkSameRenewal, isRenewed, orderRenewal, type Renewal } from '../../../model/certificates/renewal.js';
import { refuseIfAny } from '../../../model/errors.js';
import { isMember, type Server } from '../../../model/survey.js';
import { countOf, listOf } from '../../../model/units.js';
import type { Conclusion } from '../../engine/operation.js';
import type { HeldCluster } from '../../held-cluster.js';
import { awaitApis } from '../kubernetes.js';
import { awaitReady } from '../start-members.js';
import { readServers, type CheckedRenewal } from './check.js';
import { renewWorkers } from './workers.js';

const serversOn = ({ servers }: HeldCluster, hosts: string[]): Server[] =>
  servers.filter(({ host }) => hosts.includes(host));

/** If it fails on any of these servers, all of them get their old files back. */
async function renewFiles(cluster: HeldCluster, checked: CheckedRenewal, servers: Server[]): Promise<void> {
  const { id: operation, target } = cluster.operation;
  const { certificates, seen, withinMs, renewal } = checked;
  const renew = (server: Server): ReturnType<typeof certificates.renew> => {
    const found = seen.find(({ host }) => host === server.host)!;
    return certificates.renew(server, {
      operation,
      layout: target.layout,
      program: found.program ?? '',
      clusterServes: renewal.serving.length > 0,
      kubelet: dueKubeletCertificates(found, withinMs),
    });
  };
  await cluster.run(onEach(servers, renew, (server) => certificates.putBack(server, operation)));
  // The new files are good whatever comes next, and the old ones may have expired.
  cluster.forgetUndos();
}

/** All are started before any is waited for, since none may be ready until a quorum is up. */
async function restart(cluster: HeldCluster, { certificates }: CheckedRenewal, wave: Server[]): Promise<void> {
  const { distribution, id, timeouts } = cluster.operation;
  // A cancel must not leave a server stopped.
  await CancellationScope.nonCancellable(async () => {
    await cluster.applyEach(wave, (server) => [
      ...(isRenewed(server) ? certificates.stop(server) : []),
      ...distribution.startAsItIs(server, id),
      ...distribution.liftHold(server),
    ]);
  });
  const members = wave.filter(isMember);
  if (members.length > 0) await awaitReady(cluster, 'wait for etcd', members, {});
  await cluster.applyEach(wave, (server) => certificates.awaitStarted(server, timeouts.start));
  await awaitApis(cluster, wave);
}

/** Gives the servers that have new certificates. */
async function renewServers(cluster: HeldCluster, checked: CheckedRenewal, renewal: Renewal): Promise<Server[]> {
  const { operation } = cluster;
  const renewed: Server[] = [];
  const healthy = new Set(renewal.serving);
  const mayFail = (): void => {
    const done = renewed.length > 0 ? `${listOf(renewed.map(({ host }) => host))} got new certificates. ` : '';
    const summary = `It failed. ${done}Every ${done && 'other '}server has the certificates that it had.`;
    operation.failure = { outcome: 'failed', summary };
  };

  mayFail();
  const unstarted = serversOn(cluster, [...renewal.keptDown, ...renewal.filesOnly]);
  if (unstarted.length > 0 && !checked.certificates.issuesAtStart) {
    operation.phase('renew files');
    // A kubelet that only its expired certificate has kept down would start etcd as soon as it had a new one.
    await cluster.applyEach(serversOn(cluster, renewal.keptDown), (server) =>
      operation.distribution.stopAgain(server, operation.id),
    );
    await renewFiles(cluster, checked, unstarted);
    renewed.push(...unstarted);
  }

  for (const hosts of renewal.waves) {
    mayFail();
    await operation.pauseIfAsked();
    operation.phase(`renew ${listOf(hosts)}`);
    const others = cluster.members.filter(({ host }) => healthy.has(host) && !hosts.includes(host));
    if (others.length > 0) await awaitReady(cluster, 'see that the other members serve', others, {});

    const wave = serversOn(cluster, hosts);
    await renewFiles(cluster, checked, wave.filter(isRenewed));
    renewed.push(...wave.filter(isRenewed));
    cluster.passPointOfNoReturn(
      `It ended before ${listOf(hosts)} served with the new certificates, and restarted no further server. No data ` +
        `was changed. The old files are in ${oldCertificatesFolder(wave[0]!.stateDir, operation.id)}.`,
    );
    await restart(cluster, checked, wave);
    for (const host of hosts) healthy.add(host);
  }
  return renewed;
}

/** Reads the files again, so that the report does not rest on exit codes. */
async function noteWhatStillEnds({ operation, situation }: HeldCluster, withinMs: number): Promise<void> {
  const { seen } = await readServers(operation, situation, 'read the new certificates', 0);
  const ending = seen.flatMap(({ host, clock, certificates }) =>
    certificates.filter((one) => standingAt(one, clock, withinMs) !== 'valid').map(({ file }) => `${file} on ${host}`),
  );
  if (ending.length > 0)
    operation.next.push(`These still need seeing to: ${listOf(ending)}. Run \`refloat certs check\`.`);
}

export async function renewAll(cluster: HeldCluster, checked: CheckedRenewal): Promise<Conclusion> {
  const { operation } = cluster;
  const renewal = orderRenewal(cluster.situation);
  refuseIfAny(checkSameRenewal(checked.renewal, renewal));
  const renewed = await renewServers(cluster, checked, renewal);

  operation.failure = { outcome: 'failed', summary: "The servers' certificates are renewed, but not every worker's." };
  const workers = await renewWorkers(cluster, checked);
  await noteWhatStillEnds(cluster, checked.withinMs);

  const { obstacle, keptDown, waves } = renewal;
  operation.next.push(
    ...(obstacle
      ? [obstacle.remedy]
      : keptDown.map((host) => `Bring ${host} back with \`refloat member replace ${host}\`.`)),
    "Copies of the administrator's kubeconfig, such as ~/.kube/config of root and of your login, were not touched, " +
      'and end when they did before. `refloat kubeconfig` gives the new one.',
  );
  const stateOf = (server: Server): string => {
    if (!renewed.includes(server)) return 'not renewed';
    const now = waves.flat().includes(server.host)
      ? 'serving'
      : keptDown.includes(server.host)
        ? 'held down'
        : 'not restarted';
    return `renewed; ${now}; old files in ${oldCertificatesFolder(server.stateDir, operation.id)}`;
  };
  const standing = obstacle ? `It was not started: ${obstacle.message}` : 'It is serving, with the data it had.';
  return {
    summary: `${operation.target.name} has new certificates on ${countOf(renewed.length, 'server')}. ${standing}`,
    hosts: [...cluster.servers.map((server) => ({ host: server.host, state: stateOf(server) })), ...workers.hosts],
    result: { serving: !obstacle, renewed: renewed.map(({ host }) => host), workers: workers.outcomes },
  };
}
