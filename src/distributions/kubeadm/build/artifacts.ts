import type { Machine } from '../../../model/kubeadm/machine.js';
import type { Cluster } from '../../../model/resources.js';
import { DEFAULT_RUNTIME } from '../../../model/spec/kubeadm.js';

/** One file of a release. */
export interface Artifact {
  /** What the host's scripts call it. */
  name: string;
  /** Under `spec.artifacts`, and under `makers`. */
  path: string;
  /** The file beside it that has its SHA-256. */
  sums: string;
  makers: string;
}

const GITHUB = 'https://github.com';

function program(name: string, version: string, arch: string): Artifact {
  const path = `v${version}/bin/linux/${arch}/${name}`;
  return { name, path, sums: `${path}.sha256`, makers: 'https://dl.k8s.io/release' };
}

function runtime({ containerd }: Cluster['spec'], arch: string): Artifact[] {
  const { version, runcVersion, cniPluginsVersion } = { ...DEFAULT_RUNTIME, ...containerd };
  const of = (name: string, project: string, release: string, path: string, sums: string): Artifact => ({
    name,
    path,
    sums,
    makers: `${GITHUB}/${project}/releases/download/v${release}`,
  });
  const [archive, plugins] = [
    `containerd-${version}-linux-${arch}.tar.gz`,
    `cni-plugins-linux-${arch}-v${cniPluginsVersion}.tgz`,
  ];
  return [
    of('containerd.tar.gz', 'containerd/containerd', version, archive, `${archive}.sha256sum`),
    of('runc', 'opencontainers/runc', runcVersion, `runc.${arch}`, 'runc.sha256sum'),
    of('cni-plugins.tgz', 'containernetworking/plugins', cniPluginsVersion, plugins, `${plugins}.sha256`),
  ];
}

/** What a host lacks. Only servers get kubectl, and only a host that joins gets a runtime. */
export function artifactsFor(
  { spec }: Cluster,
  machine: Machine,
  role: { isServer: boolean; joins: boolean },
): Artifact[] {
  const version = spec.version!;
  const names = [
    'kubeadm',
    'kubelet',
    ...(role.isServer || machine.programs.kubectl ? ['kubectl' as const] : []),
  ] as const;
  return [
    ...names
      .filter((name) => machine.programs[name]?.version !== version)
      .map((name) => program(name, version, machine.arch)),
    ...(role.joins && machine.runtime === 'absent' ? runtime(spec, machine.arch) : []),
  ];
}
