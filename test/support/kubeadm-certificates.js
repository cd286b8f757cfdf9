// Moves the end of a kubeadm host's certificates, by signing them again with the cluster's CAs.
import { X509Certificate } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { redate } from '../lab/rancher/stand-in/x509.js';

const PKI = '/etc/kubernetes/pki';
const KUBELET_PEM = '/var/lib/kubelet/pki/kubelet-client-current.pem';
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/;

const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

/** The machine's path of the file that the kubelet's link leads to. */
export const kubeletPem = ({ root }) => join(root, resolve(dirname(KUBELET_PEM), readlinkSync(root + KUBELET_PEM)));

function edit(path, change) {
  writeFileSync(path, change(readFileSync(path, 'utf8')));
}

function redater(lab, inSeconds) {
  const authorities = filesIn(lab.controlPlanes[0].root + PKI, 'ca.key').map((path) => ({
    key: readFileSync(path),
    publicKey: new X509Certificate(readFileSync(path.replace(/key$/, 'crt'))).publicKey,
  }));
  return (text) =>
    text.replace(CERTIFICATE, (pem) => {
      const { key } = authorities.find(({ publicKey }) => new X509Certificate(pem).verify(publicKey));
      return redate(pem, key, Date.now() + inSeconds * 1000);
    });
}

export function redateKubelet(lab, host, inSeconds) {
  edit(kubeletPem(host), redater(lab, inSeconds));
}

export function redateAuthority(lab, host, inSeconds) {
  edit(`${host.root}${PKI}/ca.crt`, redater(lab, inSeconds));
}

/** The leaves and kubeconfigs of a control-plane host. */
export function redateControlPlane(lab, { root }, inSeconds) {
  const change = redater(lab, inSeconds);
  for (const path of filesIn(root + PKI, '.crt').filter((one) => !one.endsWith('ca.crt'))) edit(path, change);
  for (const path of filesIn(`${root}/etc/kubernetes`, '.conf').filter(existsSync)) {
    edit(path, (text) => text.replace(/(?<=client-certificate-data: )\S+/, (data) => btoa(change(atob(data)))));
  }
}
