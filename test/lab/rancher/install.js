// Puts the stand-in on a host where upstream's installers put the real thing, or runs such an installer.
import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quote } from 'shlex';
import { checkout, ensureKubernetes, ensureTools, etcdPrograms } from '../tools.js';

/** In a host, and where nothing looks for programs. */
const PRIVATE = '/srv/.lab';
const here = fileURLToPath(new URL('.', import.meta.url));

const RKE2_LAYOUTS = {
  tarball: { bin: '/usr/local/bin', units: '/usr/local/lib/systemd/system' },
  rpm: { bin: '/usr/bin', units: '/usr/lib/systemd/system' },
  opt: { bin: '/opt/rke2/bin', units: '/etc/systemd/system' },
};

export function placesOf(distribution, layout = 'tarball') {
  if (distribution === 'k3s') return { bin: '/usr/local/bin', units: '/etc/systemd/system' };
  if (!RKE2_LAYOUTS[layout]) throw new Error(`A layout is one of ${Object.keys(RKE2_LAYOUTS).join(', ')}.`);
  return RKE2_LAYOUTS[layout];
}

/** The folder of upstream's air-gap artifacts, if a setting names one. */
export const artifactsOf = (distribution) => process.env[`REFLOAT_TEST_${distribution.toUpperCase()}`] || undefined;

export async function mountsFor(distribution) {
  await ensureTools();
  const sources = {
    node: process.execPath,
    'balancer.js': join(here, 'balancer.js'),
    'stand-in': join(here, 'stand-in'),
  };
  sources['package.json'] = join(here, 'stand-in/package.json');
  if (artifactsOf(distribution)) sources.artifacts = resolve(artifactsOf(distribution));
  else {
    const { apiserver, kubectl } = await ensureKubernetes();
    const programs = [...etcdPrograms('3.5'), ['kube-apiserver', apiserver], ['kubectl', kubectl]];
    for (const [name, path] of programs) sources[`bin/${name}`] = path;
    sources['node_modules/yaml'] = join(checkout, 'node_modules/yaml');
  }
  return Object.entries(sources).map(([name, path]) => ({ from: realpathSync(path), to: join(PRIVATE, name) }));
}

export const writeOn = (host, path, text, mode = '644') =>
  host.sh(`install -D -m ${mode} /dev/null ${quote(path)} && cat >${quote(path)}`, { input: text });

/** The image has Debian's etcd, which a host of these distributions has not. */
export const removeEtcd = (host) =>
  host.sh(
    'rm -rf /usr/bin/etcd* /etc/default/etcd /etc/init.d/etcd /lib/systemd/system/etcd.service /etc/systemd/system/etcd2.service /var/lib/etcd',
  );

function unitText(host, args) {
  const { distribution, program, unit, command, unitFile } = host;
  const isK3s = distribution === 'k3s';
  const ownEnvFile = isK3s ? `/etc/systemd/system/${unit}.service.env` : `${dirname(unitFile)}/%N.env`;
  const quoted = args.map((arg) => `\t'${arg}' \\\n`).join('');
  return `[Unit]
Description=${distribution} ${command} (stand-in)
Wants=network-online.target
After=network-online.target

[Install]
WantedBy=multi-user.target

[Service]
Type=notify
EnvironmentFile=-/etc/default/%N
EnvironmentFile=-/etc/sysconfig/%N
EnvironmentFile=-${ownEnvFile}
KillMode=process
Delegate=yes
TasksMax=infinity
TimeoutStartSec=0
Restart=always
RestartSec=5s
ExecStartPre=-/sbin/modprobe overlay
ExecStart=${isK3s ? `${program} \\\n    ${command} \\\n${quoted}` : `${program} ${command}`}
`;
}

function launcher({ distribution, program }) {
  const kubectl = `export KUBECONFIG="\${KUBECONFIG:-/etc/rancher/k3s/k3s.yaml}"
case "\${0##*/} $1" in
  kubectl\\ *) exec ${PRIVATE}/bin/kubectl "$@" ;;
  *\\ kubectl) shift; exec ${PRIVATE}/bin/kubectl "$@" ;;
esac
`;
  return `#!/bin/sh\n${distribution === 'k3s' ? kubectl : ''}exec ${PRIVATE}/node ${PRIVATE}/stand-in/main.js ${program} "$@"\n`;
}

async function installStandIn(host, args) {
  const bin = dirname(host.program);
  await writeOn(host, host.program, launcher(host), '755');
  await writeOn(host, host.killall, readFileSync(join(here, 'stand-in/killall.sh')), '755');
  await writeOn(host, host.unitFile, unitText(host, args));
  await host.sh(`ln -s /usr/bin/sleep ${PRIVATE}/bin/pause`);
  if (host.distribution === 'k3s') return host.sh(`ln -s k3s ${bin}/kubectl`);

  // Every RKE2 host has both units.
  for (const command of ['server', 'agent']) {
    const [unit, units] = [`rke2-${command}`, dirname(host.unitFile)];
    await writeOn(host, `${units}/${unit}.service`, unitText({ ...host, unit, command }, []));
    await writeOn(host, `${units}/${unit}.env`, 'HOME=/root\n');
  }
}

function installUpstream({ sh, distribution, program, command, rancherDir }, args) {
  const from = `${PRIVATE}/artifacts`;
  const images = quote(`${rancherDir}/agent/images`);
  if (distribution === 'rke2') {
    if (program.startsWith('/usr/bin/')) throw new Error('The rpm layout cannot be installed from air-gap artifacts.');
    return sh(`INSTALL_RKE2_ARTIFACT_PATH=${from} INSTALL_RKE2_TYPE=${command} INSTALL_RKE2_AGENT_IMAGES_DIR=${images} \
      INSTALL_RKE2_TAR_PREFIX=${dirname(dirname(program))} sh ${from}/install.sh`);
  }
  return sh(`install -m 755 ${from}/k3s ${program} && mkdir -p ${images} && cp ${from}/k3s-airgap-images* ${images} &&
    INSTALL_K3S_SKIP_DOWNLOAD=true INSTALL_K3S_SKIP_ENABLE=true sh ${from}/install.sh ${command} ${args.map(quote).join(' ')}`);
}

/** Installs and configures, and leaves the unit disabled. */
export async function install(host, { config, dropIn, env = {}, args = [] }) {
  await (artifactsOf(host.distribution) ? installUpstream : installStandIn)(host, args);
  await host.sh(`mkdir -p ${dirname(host.configFile)}`);
  if (config) await writeOn(host, host.configFile, config, '600');
  if (dropIn) await writeOn(host, `${host.configFile}.d/50-join.yaml`, dropIn, '600');
  const variables = Object.entries(env).map(([name, value]) => `${name}='${value}'\n`);
  if (variables.length > 0 || host.distribution === 'k3s') await writeOn(host, host.envFile, variables.join(''), '600');
  await host.sh('systemctl daemon-reload');
}

export async function startBalancer(host, servers) {
  const command = [`${PRIVATE}/node`, `${PRIVATE}/balancer.js`, ...servers.map(({ address }) => address)].join(' ');
  const unit = `[Service]\nExecStart=${command}\n[Install]\nWantedBy=multi-user.target\n`;
  await writeOn(host, '/etc/systemd/system/balancer.service', unit);
  await host.sh('systemctl enable --quiet --now balancer');
}
