import type { Arguments } from '../../model/build/arguments.js';
import type { Release } from '../../model/build/setup.js';
import type { ClusterRecord } from '../../model/record.js';
import { recordSchema } from '../../model/record.js';
import type { AnyCluster, EtcdCluster } from '../../model/resources.js';
import { givenAuthority, type KeyHolder } from '../pki/find-authority.js';
import { parseStored } from '../planner/host-state.js';
import type { SshPool } from '../ssh/pool.js';
import { storeOf } from '../store/store-of.js';
import { durable, type Activity } from '../temporal/durable.js';
import { furnishMembers, uploadArguments, type FurnishRequest, type Recipient } from './furnish.js';
import { inspectHosts, type Inspected, type InspectRequest } from './inspect.js';
import { stagePrograms, type StageRequest } from './programs.js';
import { obtainRelease, type ReleaseRequest } from './releases.js';
import { readTemplate } from './template.js';

export interface ProvisioningActivities {
  inspectHosts: Activity<InspectRequest, Inspected>;
  /** Unlike `readRecordCopy`, it fails when the store cannot be asked. */
  askStoreForRecord: Activity<AnyCluster, ClusterRecord | undefined>;
  obtainRelease: Activity<ReleaseRequest, Release>;
  checkGivenAuthority: Activity<EtcdCluster, void>;
  /** Fails unless a new member's certificates can be issued. Gives the flags that it would not inherit. */
  checkTemplate: Activity<{ cluster: EtcdCluster; holders: KeyHolder[] }, string[]>;
  stagePrograms: Activity<StageRequest, void>;
  furnishMembers: Activity<FurnishRequest, void>;
  uploadArguments: Activity<Recipient & { unit: string; extraArgs: Arguments }, void>;
}

export function provisioningActivities(pool: SshPool): ProvisioningActivities {
  return {
    inspectHosts: durable((request, { limits, signal }) => inspectHosts(pool, request, limits.reconnectMs, signal)),
    askStoreForRecord: durable(async (cluster) => {
      const text = await storeOf(cluster)?.readRecord();
      return text === undefined ? undefined : parseStored(recordSchema, text, "The store's record");
    }),
    obtainRelease: durable(async (request, { signal }) => (await obtainRelease(request, signal)).release),
    checkGivenAuthority: durable(async (cluster) => void (await givenAuthority(cluster))),
    checkTemplate: durable(async ({ cluster, holders }) => (await readTemplate(pool, cluster, holders)).notInherited),
    stagePrograms: durable((request, call) => stagePrograms(pool, request, call)),
    furnishMembers: durable((request, { signal }) => furnishMembers(pool, request, signal)),
    uploadArguments: durable((request, { signal }) => uploadArguments(pool, request, signal)),
  };
}
