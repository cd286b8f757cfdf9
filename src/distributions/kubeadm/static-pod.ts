import { z } from 'zod';
import { RefloatError } from '../../model/errors.js';
import type { HostFile } from '../host/probe.js';
import { baseName, resolvePath, UNKNOWN, type Variables } from '../host/values.js';
import { settingsIn } from '../host/yaml-file.js';

/** An empty field reads as empty text. */
const listOf = <Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> => z.array(item).catch([]);

const podSchema = z.object({
  spec: z.object({
    containers: listOf(
      z.object({
        image: z.string(),
        command: listOf(z.string()),
        args: listOf(z.string()),
        env: listOf(z.object({ name: z.string(), value: z.string().optional() })),
        volumeMounts: listOf(z.object({ name: z.string(), mountPath: z.string(), subPath: z.string().optional() })),
      }),
    ),
    volumes: listOf(z.object({ name: z.string(), hostPath: z.object({ path: z.string() }).optional() })),
  }),
});

/** The container of a static pod that runs one program. */
export interface StaticPod {
  manifest: string;
  image: string;
  /** The version in the image's tag. */
  version?: string;
  args: string[];
  variables: Variables;
  /** Where a path in the container is on the host, or UNKNOWN if it is nowhere. */
  onHost(path: string): string;
}

function podsIn(file: HostFile, program: string): StaticPod[] {
  const spec = podSchema.safeParse(settingsIn(file)).data?.spec;
  const containers = spec?.containers.filter(({ command }) => baseName(command[0] ?? '') === program) ?? [];
  return containers.map(({ image, command, args, env, volumeMounts }) => {
    const variables = new Map(env.map(({ name, value }) => [name, value ?? UNKNOWN]));
    const mounts = volumeMounts
      .map((mount) => ({ ...mount, mountPath: resolvePath('/', mount.mountPath) }))
      .sort((a, b) => b.mountPath.length - a.mountPath.length);
    return {
      manifest: file.path,
      image,
      version: /:v?(\d+\.\d+\.\d+)[^/]*$/.exec(image.replace(/@.*/, ''))?.[1],
      args: [...command.slice(1), ...args].map((arg) =>
        arg.replace(/\$\((\w+)\)/g, (typed, name: string) => variables.get(name) ?? typed),
      ),
      variables,
      onHost(given) {
        const path = resolvePath('/', given);
        const mount = mounts.find(({ mountPath }) => `${path}/`.startsWith(`${mountPath}/`));
        const source = spec?.volumes.find(({ name }) => name === mount?.name)?.hostPath?.path;
        if (mount === undefined || source === undefined) return UNKNOWN;
        return resolvePath('/', `${source}/${mount.subPath ?? ''}/${path.slice(mount.mountPath.length)}`);
      },
    };
  });
}

/** The kubelet passes over a file that is no pod. So its fault is ours only if it may be the pod that is missing. */
export function staticPodsOf(manifests: HostFile[], program: string): StaticPod[] {
  const faults: unknown[] = [];
  const pods = manifests
    .filter(({ text }) => text?.includes(program))
    .flatMap((file) => {
      try {
        return podsIn(file, program);
      } catch (error) {
        if (baseName(file.path).startsWith(program)) faults.push(error);
        return [];
      }
    });
  if (pods.length === 0 && faults.length > 0) throw faults[0];
  return pods;
}

/** The one static pod that runs `program`. */
export function findStaticPod(manifests: HostFile[], program: string): StaticPod | undefined {
  const pods = staticPodsOf(manifests, program);
  if (pods.length <= 1) return pods[0];
  throw new RefloatError({
    code: 'STATIC_POD_REPEATED',
    message: `${pods.map(({ manifest }) => manifest).join(' and ')} each run ${program}, and the kubelet may start either.`,
    remedy: 'Move the copy out of that folder.',
  });
}
