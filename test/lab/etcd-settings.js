/** The fields of a host that say where its etcd listens. */
export function etcdUrls(address, { client, peer }, tls) {
  const scheme = tls ? 'https' : 'http';
  return { clientUrl: `${scheme}://${address}:${client}`, peerUrl: `${scheme}://${address}:${peer}` };
}

function tlsSettings(prefix, { ca, cert, key }) {
  return {
    [`${prefix}_TRUSTED_CA_FILE`]: ca,
    [`${prefix}_CERT_FILE`]: cert,
    [`${prefix}_KEY_FILE`]: key,
    [`${prefix}_CLIENT_CERT_AUTH`]: 'true',
  };
}

/** The text of a member's environment file, which systemd and the shell read alike. */
export function environmentFile(host, members, extra) {
  const settings = {
    ETCD_NAME: host.name,
    ETCD_DATA_DIR: host.dataDir,
    ETCD_LISTEN_CLIENT_URLS: host.clientUrl,
    ETCD_ADVERTISE_CLIENT_URLS: host.clientUrl,
    ETCD_LISTEN_PEER_URLS: host.peerUrl,
    ETCD_INITIAL_ADVERTISE_PEER_URLS: host.peerUrl,
    ETCD_INITIAL_CLUSTER: members.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join(','),
    ETCD_INITIAL_CLUSTER_STATE: 'new',
    ...(host.tls && { ...tlsSettings('ETCD', host.tls), ...tlsSettings('ETCD_PEER', host.tls) }),
    ...(process.arch === 'arm64' && { ETCD_UNSUPPORTED_ARCH: 'arm64' }),
    ...extra,
  };
  return Object.entries(settings)
    .map(([name, value]) => `${name}="${String(value).replace(/["$`\\]/g, '\\$&')}"\n`)
    .join('');
}
