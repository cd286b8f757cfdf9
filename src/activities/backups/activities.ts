import type { Contact } from '../../model/contact.js';
import type { Seat, UploadSeat } from '../../model/permit.js';
import type { ClusterRecord } from '../../model/record.js';
import type { AnyCluster } from '../../model/resources.js';
import { highestOf } from '../../model/revision.js';
import type { Manifest } from '../../model/snapshot.js';
import type { SnapshotSource } from '../../model/source.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import type { LocatedSnapshot } from '../store/locate.js';
import { durable, type Activity } from '../temporal/durable.js';
import { checkEncryption, type EncryptionRequest } from './encryption/check.js';
import { fetchDatabase } from './fetch.js';
import { beginUse, endUse } from './leases.js';
import { readRecordCopy, writeRecordCopy } from './record-copy.js';
import { captureSnapshot, saveSnapshot, type SaveRequest } from './save.js';
import { scratchFolder } from './scratch.js';
import { ifStoreAnswers, requireStore, storeOf } from '../store/store-of.js';
import type { Servers } from './sync/choose.js';
import { obtainSnapshot } from './sync/obtain.js';
import { Turns } from './turns.js';
import { openWithProgress, PreparedUploads, type Upload } from './uploads.js';

const LONG_LISTING_MS = 30_000;

export interface BackupActivities {
  checkSnapshot: Activity<
    { operation: string; cluster: AnyCluster; servers: Servers; wanted: string; allowDbFile: boolean },
    SnapshotSource
  >;
  checkEncryption: Activity<EncryptionRequest, void>;
  uploadSnapshot: Activity<UploadSeat & Upload, void>;
  findSnapshot: Activity<{ cluster: AnyCluster; name: string }, Manifest | undefined>;
  saveSnapshot: Activity<SaveRequest, Manifest>;
  captureSnapshot: Activity<Contact, SnapshotSource>;
  fetchDatabase: Activity<Seat & { path: string }, SnapshotSource>;
  readRecordCopy: Activity<AnyCluster, ClusterRecord | undefined>;
  writeRecordCopy: Activity<{ cluster: AnyCluster; record: ClusterRecord }, void>;
  removeScratch: Activity<string, void>;
}

export function backupActivities(pool: SshPool): BackupActivities {
  const uploads = new PreparedUploads();
  const turns = new Turns();
  return {
    checkSnapshot: durable(async ({ operation, cluster, servers, wanted, allowDbFile }, call) => {
      const store = storeOf(cluster);
      const scratch = await scratchFolder(operation);
      const onChosen = (located: LocatedSnapshot): Promise<void> => beginUse(operation, cluster, located);
      const listing = store?.list().catch(() => undefined);
      const request = { store, servers, wanted, onChosen };
      const snapshot = await obtainSnapshot(pool, request, scratch, { ...call, allowDbFile });
      // A store that has just given the snapshot is slow only because it holds many.
      const isFromStore = store && (snapshot.url ?? snapshot.path).startsWith(`${store.location}/`);
      const stored = await ifStoreAnswers(listing, isFromStore ? LONG_LISTING_MS : undefined);
      const storeRevision = highestOf(stored?.snapshots.map(({ revision }) => revision) ?? []);
      return { kind: 'snapshot', ...snapshot, storeRevision };
    }),
    checkEncryption: durable((request, { signal }) => checkEncryption(pool, request, signal)),
    uploadSnapshot: durable(async (request, { signal, onProgress }) => {
      const prepared = await uploads.get(request);
      const content = openWithProgress(prepared, onProgress);
      await journalOf(pool, request, signal).upload(request.number, request.to, prepared.bytes, '600', content);
    }),
    findSnapshot: durable(({ cluster, name }) => requireStore(cluster).find(name)),
    saveSnapshot: durable((request, call) => {
      const save = (): Promise<Manifest> => saveSnapshot(pool, request, call);
      return request.mayWait ? turns.take(call, save) : save();
    }),
    captureSnapshot: durable((contact, call) => captureSnapshot(pool, contact, call)),
    fetchDatabase: durable((request, call) => fetchDatabase(pool, request, call)),
    readRecordCopy: durable(readRecordCopy),
    writeRecordCopy: durable(({ cluster, record }) => writeRecordCopy(cluster, record)),
    removeScratch: durable((operation) => {
      uploads.forget(operation);
      return endUse(operation);
    }),
  };
}
