// The two programs that act on what the API server holds. Neither may be newer than it, so they come after it.
import type { Module, Plane } from './module.js';
import { KINDS } from './objects.js';
import { AUTHORITIES } from './pki.js';
import { checkOwnedFlags, deploymentOf, lackOfPods, SECRETS_DIR, statusOfPods, type Program } from './workload.js';

const OWNED = /^(.*kubeconfig|secure-port|leader-elect|cluster-cidr|service-cluster-ip-range)$/;

function loginFlags(part: string): Program['flags'] {
  const file = `${SECRETS_DIR}/${part}/value`;
  return {
    kubeconfig: file,
    'authentication-kubeconfig': file,
    'authorization-kubeconfig': file,
    'leader-elect': 'true',
  };
}

const probeOn = (port: number): Program['probe'] => ({ port, scheme: 'HTTPS', ready: '/healthz', live: '/healthz' });

function managerOf({ name, spec: { network } }: Plane): Program {
  const file = (key: string): string => `${SECRETS_DIR}/${AUTHORITIES}/${key}`;
  return {
    module: 'controller-manager',
    component: 'controllerManager',
    command: 'kube-controller-manager',
    flags: {
      ...loginFlags('controllers'),
      'cluster-name': name,
      controllers: '*,bootstrapsigner,tokencleaner',
      'use-service-account-credentials': 'true',
      'allocate-node-cidrs': 'true',
      'cluster-cidr': network!.pods,
      'service-cluster-ip-range': network!.services,
      'cluster-signing-cert-file': file('ca.crt'),
      'cluster-signing-key-file': file('ca.key'),
      'root-ca-file': file('ca.crt'),
      'service-account-private-key-file': file('sa.key'),
      // It makes this folder, and may write nowhere else.
      'flex-volume-plugin-dir': '/dev/shm/volume-plugins',
    },
    secrets: { controllers: 'all', [AUTHORITIES]: ['ca.crt', 'ca.key', 'sa.key'] },
    requests: { cpu: '100m', memory: '64Mi' },
    probe: probeOn(10257),
  };
}

const SCHEDULER: Program = {
  module: 'scheduler',
  component: 'scheduler',
  command: 'kube-scheduler',
  flags: loginFlags('scheduler'),
  secrets: { scheduler: 'all' },
  requests: { cpu: '50m', memory: '32Mi' },
  probe: probeOn(10259),
};

const common: Omit<Module, 'name' | 'title'> = {
  needs: ['api-server'],
  place: 'management',
  lack: lackOfPods,
  status: statusOfPods,
  cleanUp: [KINDS.deployment, KINDS.pod],
};

export const controllerManager: Module = {
  ...common,
  name: 'controller-manager',
  title: 'the controller manager',
  checkCreate: (spec) => checkOwnedFlags(spec, 'controllerManager', OWNED),
  render: (plane) => [deploymentOf(plane, 'controllers', managerOf(plane))],
};

export const scheduler: Module = {
  ...common,
  name: 'scheduler',
  title: 'the scheduler',
  checkCreate: (spec) => checkOwnedFlags(spec, 'scheduler', OWNED),
  render: (plane) => [deploymentOf(plane, 'scheduler', SCHEDULER)],
};
