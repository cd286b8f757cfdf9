import { dataFolderOf, type Look } from '../../../distributions/host/hardware.js';
import type { Examined, HostFacts, Placed } from '../../../model/hardware/facts.js';
import { failureAs, mismatch, type HardwareFinding } from '../../../model/hardware/findings.js';
import { checkClocks, checkIdentities } from '../../../model/hardware/fleet-checks.js';
import { checkHost } from '../../../model/hardware/host-checks.js';
import { checkNetworks } from '../../../model/hardware/networks.js';
import { checkEndpoint, checkPeers, endpointDials, peerDials } from '../../../model/hardware/reach.js';
import type { Rules } from '../../../model/hardware/rules.js';
import type { Host } from '../../../model/resources.js';
import { nameOf } from '../../../model/spares.js';
import { countOf } from '../../../model/units.js';
import type { Actions, StepOptions } from '../../engine/steps.js';

/** Enough to try again after a dropped connection. A host that is down is a finding, and is not waited for. */
const PATIENCE_MS = 1000;

/** An operation, or what stands for one where there is no cluster. */
export interface Stepper {
  step(title: string, options?: StepOptions): Actions;
}

export function lookFor(placed: Placed, rules: Rules, timeSyncs: boolean): Look {
  return {
    host: placed.host,
    folder: dataFolderOf(placed, rules),
    timeSyncs: timeSyncs && rules.runsEtcd(placed.role) && rules.wants('fdatasync'),
  };
}

export async function gather(
  stepper: Stepper,
  looks: Look[],
): Promise<{ facts: Map<string, HostFacts>; failures: HardwareFinding[] }> {
  const { facts, failures } = await stepper
    .step(`look at ${countOf(looks.length, 'host')}`, { reconnectMs: PATIENCE_MS })
    .gatherHardware(looks);
  return {
    facts: new Map(facts.map((one) => [one.host, one])),
    failures: failures.map((failure) => failureAs('error', 'an answer over SSH', failure)),
  };
}

export function withFacts(placed: Placed[], facts: Map<string, HostFacts>): Examined[] {
  return placed
    .filter(({ host }) => facts.has(nameOf(host)))
    .map((one) => ({ ...one, facts: facts.get(nameOf(one.host))! }));
}

export async function checkBmcs(stepper: Stepper, hosts: Host[], rules: Rules): Promise<HardwareFinding[]> {
  const managed = hosts.filter(({ spec }) => spec.bmc);
  if (managed.length === 0 || !rules.wants('bmc')) return [];
  const contacts = await stepper.step(`contact ${countOf(managed.length, 'BMC')}`).contactBmcs(managed);
  return contacts.flatMap(({ host, power, failures }) =>
    power === 'off'
      ? mismatch({
          code: 'POWERED_OFF',
          check: 'bmc',
          severity: 'warning',
          host,
          subject: 'Power',
          expected: 'power on',
          found: 'off',
          remedy: 'Run `refloat hardware power on`. If the host is running, this BMC is that of another.',
        })
      : failures.map((failure) => failureAs('error', 'an answer from its BMC', failure, 'bmc')),
  );
}

/** Has the hosts call each other and, before a create, the control-plane address. Then judges all that was seen. */
export async function judge(
  stepper: Stepper,
  all: Examined[],
  rules: Rules,
  creates: boolean,
): Promise<HardwareFinding[]> {
  const toPeers = rules.wants('peers') ? peerDials(all, rules) : [];
  const toEndpoint = creates && rules.wants('endpoint') ? endpointDials(all, rules) : [];
  const dials = [...toEndpoint, ...toPeers];
  const answers =
    dials.length === 0
      ? []
      : await stepper.step('try the network').dialFromHosts({ hosts: all.map(({ host }) => host), dials });
  return [
    ...all.flatMap((one) => checkHost(one, rules)),
    ...checkClocks(all, rules),
    ...checkIdentities(all),
    ...checkNetworks(all, rules),
    ...checkEndpoint(toEndpoint, answers.slice(0, toEndpoint.length), rules),
    ...checkPeers(all, toPeers, answers.slice(toEndpoint.length)),
  ].filter(({ check }) => rules.wants(check));
}
