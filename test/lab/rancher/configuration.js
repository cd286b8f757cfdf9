// How each host is told what it is. They differ on purpose, as hosts that several people set up do.
import { stringify } from 'yaml';

const ROLES = {
  all: {},
  etcd: { 'disable-apiserver': true, 'disable-controller-manager': true, 'disable-scheduler': true },
  'control-plane': { 'disable-etcd': true },
};

const yaml = (settings) => (Object.keys(settings).length > 0 ? stringify(settings, { lineWidth: 0 }) : '');
const asArgs = (settings) => Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);

export const passwordOf = (token) => token.replace(/^K10[0-9a-f]*::[^:]*:/, '');

/**
 * Gives a host's `config` and `dropIn` as text, the variables `env` of its unit, and the `args` of its ExecStart.
 * `common` is settings that every host has; `cluster` is `{url, token, sqlite, balancer}`.
 */
export function configurationOf(host, common, { url, token, sqlite, balancer }) {
  const isK3s = host.distribution === 'k3s';
  const [urlVariable, tokenVariable] = ['URL', 'TOKEN'].map((name) => `${host.distribution.toUpperCase()}_${name}`);
  if (host.role === 'agent') {
    if (isK3s) return { config: yaml(common), env: { [urlVariable]: url, [tokenVariable]: token } };
    return { config: yaml({ server: url, token, ...common }) };
  }
  if (!ROLES[host.role])
    throw new Error(`A server's role is one of ${Object.keys(ROLES).join(', ')}, not ${host.role}.`);
  const own = { ...common, ...ROLES[host.role], ...(balancer && { 'tls-san': [balancer] }) };

  if (host.name === 'server-1') return { config: yaml(own), args: isK3s && !sqlite ? ['--cluster-init'] : [] };
  if (host.name === 'server-2') {
    const config = `# Kept by the platform team. Ask before you edit it.
# server: https://old-name.invalid:9345
${yaml(own)}node-label:
  - rack=b # the one by the door
token: "${token}"`; // with no final newline
    return { config, dropIn: `"server": '${url}'\nnode-label+:\n  - joined=later\n` };
  }
  if (host.name === 'server-3') {
    const env = { [tokenVariable]: passwordOf(token) };
    if (!isK3s) return { config: yaml(own), env: { [urlVariable]: url, ...env } };
    const { 'data-dir': dataDir, ...others } = own;
    return { config: yaml(others), env, args: asArgs({ server: url, ...(dataDir && { 'data-dir': dataDir }) }) };
  }
  return { config: yaml({ server: url, token, ...own }) };
}
