import { z } from 'zod';
import { text } from '../spec/fields.js';
import { changeOptions, workerBatch } from './common.js';

export const applyOptions = {
  apply: z.strictObject({
    ...changeOptions,
    /** The task queue whose workers run what is scheduled. */
    scheduleQueue: text.optional(),
    /** Create the cluster anew and empty, though it has existed. */
    recreate: z.boolean().optional(),
    /** The caller knows that the cluster has existed, though its hosts and its store may have lost every trace. */
    existed: z.boolean().optional(),
    /** Only replace the dead member on this Host with a spare. */
    heal: text.optional(),
    /** Leave a Kubernetes control plane as it is. */
    workersOnly: z.boolean().optional(),
    workerBatch,
    /** Hosts that may be reset though they belong to another cluster. */
    reset: z.array(text).optional(),
    /** A person's word that the hosts in `without` are off, so that another may found the cluster. */
    fenced: z.boolean().optional(),
    /** Put kubeadm's configuration in the plan. */
    showConfig: z.boolean().optional(),
    /** Plugins to take out of the cluster, which the documents no longer have. */
    uninstall: z.array(text).optional(),
  }),
};
