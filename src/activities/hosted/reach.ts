// Ways into a hosted cluster's API and etcd.
import { Agent } from 'node:http';
import type { Duplex } from 'node:stream';
import { messageOf, RefloatError, refuseIfAny } from '../../model/errors.js';
import type { Site } from '../../model/hosted/record.js';
import { isReadyPod } from '../../model/kube-object.js';
import type { ClientSpec, Reference, Target } from '../../model/resources.js';
import { liveClusters, type LiveCluster } from '../../model/survey.js';
import { labelsOf, nameOfPart } from '../../modules/objects.js';
import { API_PORT, ETCD_PORTS } from '../../modules/services.js';
import { MemberConnection } from '../etcd/connection.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { exchange, KubernetesApi, secured, type Answer } from '../kubernetes/api.js';
import { credentialsIn, type Credentials } from '../kubernetes/kubeconfig.js';
import type { Method } from '../kubernetes/objects.js';
import { management } from '../management-api/connection.js';
import { dialPod, podsWith } from '../management-api/pods.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { secretOf, textsIn } from './secrets.js';

const IDLE_MS = 700;

/** A hosted cluster, with the EtcdCluster that it shares, if it does. */
export interface Tenancy {
  site: Site;
  etcd?: Target;
}

/** Stands where a host would. It leads to the newest ready pod of a module, which a rollout ends last. */
function podShell(site: Site, module: string): HostShell {
  return {
    host: site.name,
    route: `${site.namespace}/${site.name}/${module}`,
    run: () => Promise.reject(new Error('No script runs in a pod')),
    async dial(_, port) {
      const pods = (await podsWith(site.namespace, labelsOf(site, module))).filter(isReadyPod);
      const [pod] = pods.sort(
        (a, b) => Date.parse(b.metadata.creationTimestamp!) - Date.parse(a.metadata.creationTimestamp!),
      );
      if (pod) return dialPod(pod, port);
      const remedy = `See why with \`kubectl -n ${site.namespace} describe hostedcluster ${site.name}\`.`;
      throw new RefloatError(
        { code: 'POD_UNREACHABLE', message: `${site.name} has no ready pod of its ${module}.`, remedy },
        { transient: true },
      );
    },
  };
}

export async function adminOf(site: Site): Promise<Credentials> {
  const { value: text = '' } = textsIn(await management.get(secretOf(site, 'kubeconfig')));
  const credentials = credentialsIn(text);
  if (credentials) return credentials;
  throw new RefloatError({
    code: 'KUBECONFIG_UNREADABLE',
    message: `The Secret ${nameOfPart(site, 'kubeconfig')} is missing or damaged.`,
    remedy: 'Wait for the controller to issue it.',
  });
}

/** A forwarded port costs several round trips, so its connections serve many requests, and end once they are idle. */
class ForwardedApi extends KubernetesApi {
  private readonly agent = Object.assign(new Agent({ keepAlive: true, maxSockets: 2 }), {
    createConnection: (_: unknown, done: (error: unknown, socket?: Duplex) => void): undefined =>
      void this.login()
        .then(async (credentials) => secured(await this.dial(), credentials))
        .then((socket) => done(null, socket), done),
  });
  private asking = 0;
  private idle?: NodeJS.Timeout;

  override async ask(method: Method, path: string, body?: object): Promise<Answer> {
    clearTimeout(this.idle);
    this.asking += 1;
    try {
      return await exchange({ agent: this.agent }, method, path, body);
    } catch (error) {
      throw error instanceof RefloatError ? error : this.down(messageOf(error));
    } finally {
      if (--this.asking === 0) this.idle = setTimeout(() => this.agent.destroy(), IDLE_MS);
    }
  }
}

export function hostedApi(site: Site): KubernetesApi {
  const endpoint = {
    url: `https://${nameOfPart(site, 'api')}:${API_PORT}`,
    kubeconfig: `the Secret ${nameOfPart(site, 'kubeconfig')}`,
  };
  return new ForwardedApi(podShell(site, 'api-server'), endpoint, () => adminOf(site));
}

export async function liveEtcd(pool: SshPool, etcd: Target): Promise<LiveCluster> {
  const { members, failures } = await surveyHosts(pool, surveyOf(etcd));
  const [live] = liveClusters(members, undefined);
  const down = {
    code: 'NO_QUORUM',
    message: `No quorum of ${etcd.name} answers.`,
    remedy: `Run \`refloat status ${etcd.name}\`.`,
  } as const;
  if (live === undefined) refuseIfAny([...failures, down]);
  return live!;
}

export function memberOf(
  pool: SshPool,
  etcd: Target,
  { serving: [member] }: LiveCluster,
  client: ClientSpec | undefined,
): MemberConnection {
  const host = etcd.hosts.find(({ metadata }) => metadata.name === member.host)!;
  return new MemberConnection(pool.shell(host), member.settings.client, client);
}

/** What its API server logs in with. */
export function tenantClient(site: Site): ClientSpec {
  const at = (key: string): Reference => ({
    secretRef: { namespace: site.namespace, name: nameOfPart(site, 'tenant'), key },
  });
  return { ca: at('etcd-ca.crt'), cert: at('etcd.crt'), key: at('etcd.key') };
}

/** As the tenant, so that etcd itself keeps whatever `use` does from the keys of others. */
export async function withTenantEtcd<T>(
  pool: SshPool,
  { site, etcd }: Tenancy,
  use: (connection: MemberConnection, live?: LiveCluster) => Promise<T>,
): Promise<T> {
  const live = etcd && (await liveEtcd(pool, etcd));
  const connection = live
    ? memberOf(pool, etcd, live, tenantClient(site))
    : new MemberConnection(
        podShell(site, 'etcd'),
        { url: `https://localhost:${ETCD_PORTS.client}` },
        tenantClient(site),
      );
  return use(connection, live).finally(() => connection.close());
}
