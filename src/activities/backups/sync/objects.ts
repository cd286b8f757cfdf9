import { z } from 'zod';
import { fileNameOf, snapshotOnHost, type HostSnapshot } from '../../../model/host-snapshot.js';

/** RKE2 uses k3s's group too. */
export const OBJECTS_PATH = '/apis/k3s.cattle.io/v1/etcdsnapshotfiles';
const SCALES: Record<string, number> = { k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

/** A save that failed leaves an object too, which is never ready. */
const objectSchema = z.object({
  spec: z.object({ nodeName: z.string(), location: z.string().regex(/^(file:\/\/\/|s3:\/\/)[^\0]+$/) }),
  status: z.object({
    readyToUse: z.literal(true),
    creationTime: z.iso.datetime({ offset: true }),
    size: z.union([z.string(), z.number()]).optional(),
  }),
});

/** Kubernetes writes a round quantity with a suffix, such as 5243k. */
function bytesOf(quantity: string | number | undefined): number | undefined {
  const [, count, suffix = ''] = /^([0-9]+)(k|[KMG]i|[MG])?$/.exec(String(quantity)) ?? [];
  return count === undefined ? undefined : Number(count) * (SCALES[suffix] ?? 1);
}

/** What ETCDSnapshotFile objects tell of. Until a host confirms a file, it counts as out of reach. */
export function snapshotsInObjects(objects: unknown[], hostOfNode: (node: string) => string): HostSnapshot[] {
  return objects.flatMap((object): HostSnapshot[] => {
    const { spec, status } = objectSchema.safeParse(object).data ?? {};
    if (!spec || !status) return [];
    const { location, nodeName } = spec;
    const [size, created] = [bytesOf(status.size), new Date(status.creationTime)];
    if (location.startsWith('s3:')) {
      return [{ name: fileNameOf(location), createdAt: created.toISOString(), size, where: 's3', location }];
    }
    const path = location.slice('file://'.length);
    return [{ ...snapshotOnHost(hostOfNode(nodeName), path, size, created.getTime()), where: 'unreachable' }];
  });
}
