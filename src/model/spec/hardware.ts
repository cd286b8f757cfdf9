import { z } from 'zod';
import { duration } from './fields.js';

export const CHECKS = [
  'list',
  'capacity',
  'endpoint',
  'networks',
  'artifacts',
  'bmc',
  'cpu',
  'memory',
  'space',
  'disk',
  'mac',
  'os',
  'modules',
  'cgroups',
  'swap',
  'ports',
  'clock',
  'machineId',
  'peers',
  'fdatasync',
] as const;

const size = z.strictObject({
  cpus: z.int().min(1).optional().describe('The fewest processors.'),
  memoryMiB: z.int().min(1).optional().describe('The least memory, as the kernel counts it.'),
  freeGiB: z.number().min(0).optional().describe('The least free space where the data goes.'),
});

const hardware = z.strictObject({
  servers: size.optional().describe('What a host of the control plane, or of etcd, must have.'),
  workers: size.optional().describe('What a worker must have.'),
  maxClockSkew: duration.optional().describe("How far a host's clock may be from the others'. Default: 1s."),
  maxFdatasync: duration.optional().describe("The slowest that 99% of syncs to etcd's disk may be. Default: 10ms."),
  skip: z.array(z.enum(CHECKS)).optional().describe('Checks to leave out, by name.'),
});

/** What a cluster of either kind asks of its machines. */
export const hardwareFields = {
  hardware: hardware.optional().describe('Thresholds of the hardware checks, and which to skip.'),
};

export type Check = (typeof CHECKS)[number];
export type Size = Required<z.infer<typeof size>>;
