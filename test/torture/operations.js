// What the campaign asks of Refloat. `steps` is just under how many each announces, so that every fault hits.
const PATIENT = ['--timeout', 'heartbeat=3s', '--timeout', 'start=90s', '-o', 'json'];

export const APPLY = ['apply', '--yes', ...PATIENT];
export const RESTORE = ['restore', '--snapshot', 'base', '--yes', ...PATIENT];
export const START = ['start', '--yes', ...PATIENT];

export const OPERATIONS = {
  create: { steps: 29, args: APPLY, prepare: (lab) => lab.describe({ version: lab.newer, replicas: 3 }) },
  restore: { steps: 38, args: RESTORE },
  undo: { steps: 48, args: ['undo', '--yes', ...PATIENT] },
  rollout: {
    steps: 29,
    args: APPLY,
    prepare: (lab, round) => lab.describe({ extraArgs: { 'snapshot-count': String(10_000 + round) } }),
  },
  backup: { steps: 2, args: ['snapshot', 'save', ...PATIENT] },
};
