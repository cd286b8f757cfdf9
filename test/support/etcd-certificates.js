// What tests of a standalone etcd's certificates do to a loopback lab, and see of it without Refloat.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { run } from '../lab/index.js';
import { fileWith } from './cluster.js';

export const certificateIn = (file) => new X509Certificate(readFileSync(file));

export const fingerprintsOf = (lab) => lab.hosts.map(({ tls }) => certificateIn(tls.cert).fingerprint256);

export const pidsOf = (lab) => lab.hosts.map(({ dir }) => readFileSync(join(dir, 'etcd.pid'), 'utf8'));

export const keyBesideAuthority = (host) => join(host.dir, 'pki', 'ca.key');

export const leaveKeyOn = (lab, host) => copyFileSync(lab.tls.authority.key, keyBesideAuthority(host));

/** The flags that name a file whose `spec.ca` is the lab's CA. */
export function withSpecCa(lab, more = {}) {
  const { cert, key } = lab.tls.authority;
  return [
    '-f',
    fileWith(lab, (_, { spec }) => Object.assign(spec, { ca: { cert: { file: cert }, key: { file: key } } }, more)),
  ];
}

/** The fingerprint that a new connection is shown. */
export async function presentedAt(lab, url) {
  const { hostname: host, port } = new URL(url);
  const [ca, cert, key] = [lab.tls.ca, lab.tls.cert, lab.tls.key].map((file) => readFileSync(file));
  const socket = connect({ host, port: Number(port), ca, cert, key });
  try {
    await once(socket, 'secureConnect');
    return socket.getPeerCertificate().fingerprint256;
  } finally {
    socket.destroy();
  }
}

/** Runs etcdctl with nothing but what `credentials -o json` gave. */
export function etcdctlWith(lab, { endpoints, ca, cert, key }, ...args) {
  const files = Object.entries({ cacert: ca, cert, key }).flatMap(([flag, path]) => (path ? `--${flag}=${path}` : []));
  return run(lab.etcdTools.etcdctl, [`--endpoints=${endpoints}`, ...files, ...args], { env: lab.env });
}
