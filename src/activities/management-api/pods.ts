// Pods of the management cluster: a way in, and what is wrong with them.
import type { EventEmitter } from 'node:events';
import { Duplex, PassThrough, Writable } from 'node:stream';
import { RefloatError, sentenceOf } from '../../model/errors.js';
import { isReadyPod, pathOfObject, type KubeObject } from '../../model/kube-object.js';
import { management, managementApi } from './connection.js';

const POD = { apiVersion: 'v1', kind: 'Pod' };
const LOG_LINES = 20;
const CONNECT_MS = 15_000;

interface ContainerStatus {
  name: string;
  ready: boolean;
  state?: { waiting?: { reason?: string; message?: string }; terminated?: { exitCode: number } };
}

interface PodStatus {
  conditions?: { type: string; status: string; message?: string }[];
  initContainerStatuses?: ContainerStatus[];
  containerStatuses?: ContainerStatus[];
}

const statusOf = (pod: KubeObject): PodStatus => pod.status ?? {};

export const podsWith = (namespace: string, labels: Record<string, string>): Promise<KubeObject[]> =>
  management.list(POD, namespace, labels);

/** A connection to a port of a pod, through the API server, so that the worker needs no route to it. */
export async function dialPod({ metadata: { namespace, name } }: KubeObject, port: number): Promise<Duplex> {
  const [{ PortForward }, { config }] = await Promise.all([import('@kubernetes/client-node'), managementApi()]);
  // Not Duplex.from, which makes an error of every close.
  const sent = new PassThrough();
  const link = new Duplex({ read: () => undefined, write: (bytes: Buffer, _, done) => void sent.write(bytes, done) });
  const received = new Writable({ write: (bytes: Buffer, _, done) => done(void link.push(bytes)) });
  const complaints = new Writable({ write: (text: Buffer, _, done) => done(void (text.length > 0 && link.destroy())) });
  const opening = new PortForward(config)
    .portForward(namespace!, name, [port], received, complaints, sent)
    .then((opened) => {
      const socket = opened as EventEmitter & { close(): void };
      socket.on('close', () => link.push(null));
      if (link.destroyed) socket.close();
      link.once('close', () => socket.close());
    });
  let timer: NodeJS.Timeout | undefined;
  try {
    await Promise.race([
      opening,
      new Promise((_, reject) => (timer = setTimeout(reject, CONNECT_MS, new Error('it is silent')))),
    ]);
    return link;
  } catch (error) {
    link.destroy();
    const message = `No port can be forwarded to the pod ${name}: ${sentenceOf((error as { message?: string }).message ?? error)}`;
    const remedy = "See that its Node is Ready, and check the account's rights against docs/controller.md.";
    throw new RefloatError({ code: 'POD_UNREACHABLE', message, remedy }, { transient: true });
  } finally {
    clearTimeout(timer);
  }
}

/** Why the first of these pods that is not ready is not, with the end of its log. */
export async function diagnose(
  pods: KubeObject[],
  hide = (line: string): string => line,
): Promise<{ why?: string; log?: string[] }> {
  const pod = pods.find((one) => !isReadyPod(one) && !one.metadata.deletionTimestamp) ?? pods[0];
  if (pod === undefined) return { why: 'It has no pod, which `kubectl get events` explains.' };
  const { conditions = [], initContainerStatuses = [], containerStatuses = [] } = statusOf(pod);
  const unscheduled = conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const all = [...initContainerStatuses, ...containerStatuses];
  const container =
    all.find(({ state }) => state?.terminated?.exitCode) ?? all.find(({ state }) => !state?.terminated) ?? all[0];
  const { waiting, terminated } = container?.state ?? {};
  const reason =
    unscheduled?.message ??
    waiting?.message ??
    waiting?.reason ??
    (terminated && `${container!.name} exited with ${terminated.exitCode}`);
  const path = `${pathOfObject(pod)}/log?container=${container?.name}&tailLines=${LOG_LINES}&limitBytes=32768`;
  const text = container && (await (await managementApi()).send<string>('GET', path, { asText: true }).catch(() => ''));
  return {
    why: reason && `The pod ${pod.metadata.name}: ${sentenceOf(reason)}`,
    log: text
      ? text
          .trimEnd()
          .split('\n')
          .map((line) => hide(line).slice(0, 500))
      : undefined,
  };
}
