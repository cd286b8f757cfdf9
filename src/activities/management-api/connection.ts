// The management cluster, for activities that work in it.
import { RefloatError } from '../../model/errors.js';
import { ObjectApi } from '../kubernetes/objects.js';
import { resourceSource } from '../local/resource-source.js';
import { ignoring, ManagementApi } from './api.js';

let connection: Promise<ManagementApi> | undefined;

export function useManagementApi(api: ManagementApi): void {
  connection = Promise.resolve(api);
}

export function managementApi(): Promise<ManagementApi> {
  const source = resourceSource();
  if (connection ?? source) return (connection ??= ManagementApi.connect(source!.context));
  throw new RefloatError({
    code: 'NOT_SUPPORTED',
    message: 'This worker has no management cluster, which hosted clusters and Jobs run in.',
    remedy: "Use the controller's task queue, or run the command with -n NAMESPACE.",
  });
}

const PATCHES = { PATCH: 'merge', APPLY: 'apply' } as const;

export const management = new ObjectApi(async (verb, path, body) => {
  const patch = verb === 'PATCH' || verb === 'APPLY' ? PATCHES[verb] : undefined;
  const sending = (await managementApi()).send(patch ? 'PATCH' : verb, path, { body, patch });
  return verb === 'APPLY' || verb === 'POST' ? sending : sending.catch(ignoring(404));
});
