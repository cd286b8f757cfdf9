import type { HostedRecord, HostedSeat, Site } from '../../model/hosted/record.js';
import type { Manifest } from '../../model/snapshot.js';
import { AUTHORITIES } from '../../modules/pki.js';
import { firstCertificateSha256 } from '../local/pem.js';
import { management } from '../management-api/connection.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { dropUnrecorded, outrunWatches, saveTenant, stageTenant, type DataRequest, type Staged } from './data.js';
import { markOf } from './look.js';
import { applyModule, removeModule, stopPrograms, type Learned, type ModuleRequest } from './modules.js';
import {
  confirmPermit,
  deleteRecord,
  readLedger,
  releasePermit,
  takePermit,
  writeRecord,
  type Ledger,
  type Taking,
} from './record.js';
import { secretOf, textsIn } from './secrets.js';

type RequestOf<Work extends (...args: never[]) => unknown> = Parameters<Work>[1];

export interface HostedActivities {
  readHostedLedger: Activity<Site, Ledger & { isStored: boolean }>;
  takeHostedPermit: Activity<Taking, HostedRecord>;
  writeHostedRecord: Activity<HostedSeat & { record: HostedRecord }, void>;
  releaseHostedPermit: Activity<HostedSeat, void>;
  deleteHostedRecord: Activity<HostedSeat, void>;
  applyModule: Activity<ModuleRequest, Learned>;
  removeModule: Activity<ModuleRequest, void>;
  readHostedMark: Activity<Site, string | undefined>;
  /** The SHA-256 of its CA, by which its workers are known. */
  readHostedAuthority: Activity<Site, string | undefined>;
  stopHostedPrograms: Activity<HostedSeat & { waitMs: number }, void>;
  saveTenant: Activity<RequestOf<typeof saveTenant>, Manifest>;
  stageTenant: Activity<RequestOf<typeof stageTenant>, Staged>;
  outrunWatches: Activity<RequestOf<typeof outrunWatches>, number>;
  dropUnrecorded: Activity<DataRequest, void>;
}

export function hostedActivities(pool: SshPool): HostedActivities {
  return {
    readHostedLedger: durable(readLedger),
    takeHostedPermit: durable(takePermit),
    writeHostedRecord: durable(({ record, ...seat }) => writeRecord(seat, record)),
    releaseHostedPermit: durable(releasePermit),
    deleteHostedRecord: durable(deleteRecord),
    applyModule: durable((request, { signal }) => applyModule(pool, request, signal)),
    removeModule: durable((request, { signal }) => removeModule(pool, request, signal)),
    readHostedMark: durable(markOf),
    readHostedAuthority: durable(async (site) => {
      const cert = textsIn(await management.get(secretOf(site, AUTHORITIES)))['ca.crt'];
      return cert && firstCertificateSha256(cert);
    }),
    stopHostedPrograms: durable((request, { signal }) => stopPrograms(request, signal)),
    saveTenant: durable((request, call) => saveTenant(pool, request, call)),
    stageTenant: durable((request, call) => confirmPermit(request).then(() => stageTenant(pool, request, call))),
    outrunWatches: durable((request) => confirmPermit(request).then(() => outrunWatches(pool, request))),
    dropUnrecorded: durable((request) => confirmPermit(request).then(() => dropUnrecorded(pool, request))),
  };
}
