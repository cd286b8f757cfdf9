import { persist } from './log.js';
import { encryptsSecrets, tls } from './pki.js';
import { runComponent } from './processes.js';
import { byProduct, LOCAL_API_PORT } from './product.js';
import { flags, inServer, nodeIp, pairs } from './settings.js';

export async function startApiServer(datastore, api) {
  const files = {
    'client-ca-file': tls('client-ca.crt'),
    'tls-cert-file': tls('serving-kube-apiserver.crt'),
    'tls-private-key-file': tls('serving-kube-apiserver.key'),
    'service-account-key-file': tls('service.key'),
    'service-account-signing-key-file': tls('service.current.key'),
    'requestheader-client-ca-file': tls('request-header-ca.crt'),
    ...(encryptsSecrets && { 'encryption-provider-config': inServer('cred/encryption-config.json') }),
    ...(!datastore.isSqlite && {
      'etcd-cafile': tls('etcd/server-ca.crt'),
      'etcd-certfile': tls('etcd/client.crt'),
      'etcd-keyfile': tls('etcd/client.key'),
    }),
  };
  const options = {
    ...files,
    'etcd-servers': datastore.url,
    'advertise-address': flags['advertise-address'] || nodeIp,
    'bind-address': byProduct({ rke2: '0.0.0.0', k3s: '127.0.0.1' }),
    'secure-port': LOCAL_API_PORT,
    'anonymous-auth': false,
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-cluster-ip-range': flags['service-cidr'] ?? '10.43.0.0/16',
    'requestheader-allowed-names': 'system:auth-proxy',
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'enable-priority-and-fairness': false,
    profiling: false,
    ...pairs('kube-apiserver-arg'),
  };
  const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  await runComponent('kube-apiserver', args, { files: Object.values(files) });
  await persist('Waiting for API server to become available', () => api('GET', '/readyz'), { longest: 400 });
}
