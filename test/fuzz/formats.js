// For each format: good files, the words that mean something in it, and the product's way of reading one.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { readTable } from '../../dist/activities/hardware-list/table.js';
import { loadDocuments } from '../../dist/activities/local/documents.js';
import { readOptions } from '../../dist/activities/ssh/config-file.js';
import { entriesFor, formatKnownHost, judgeKey, parseKnownHosts } from '../../dist/activities/ssh/known-hosts.js';
import { readManifest } from '../../dist/activities/store/manifests.js';
import { optionsFromConfig, parseFlags } from '../../dist/distributions/etcd/discovery/etcd-options.js';
import { ShellReader } from '../../dist/distributions/etcd/discovery/shell-reader.js';
import * as systemd from '../../dist/distributions/host/systemd-syntax.js';
import { findStaticPod } from '../../dist/distributions/kubeadm/static-pod.js';
import { readMachines } from '../../dist/model/hardware/list/machines.js';

const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), 'utf8');
const keyOf = (byte) => Buffer.concat([Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20'), Buffer.alloc(32, byte)]);
const [KEY, IMPOSTOR] = [keyOf(1), keyOf(200)];
const HOST = { hostname: 'node-1.example', machineId: 'abc', unset: '' };
const YAML_WORDS = ['&a ', '*a', '<<: ', '---\n', '- ', '? ', ': ', '!!binary ', '|\n', '\n  ', '0777', '~'];

const MANIFEST = {
  version: 1,
  name: 'nightly',
  createdAt: '2026-03-14T09:15:00.000Z',
  operation: 'snapshot-20260314-091500-4f2a9c',
  cluster: { name: 'main', id: '5f0c3a1e-7b0d-4c58-9d52-0e6f1a2b3c4d', etcdClusterId: '14841639068965178418' },
  sourceHost: 'etcd-1',
  etcdVersion: '3.5.16',
  members: [{ id: '10276657743932975437', name: 'etcd-1', peerUrls: ['https://10.77.0.11:2380'] }],
  revision: '42',
  keyCount: 3,
  size: 20_512,
  sha256: 'ab'.repeat(32),
};

const POD = `kind: Pod
spec:
  containers:
    - command: [etcd, --data-dir=/var/lib/etcd, "--name=$(NAME)"]
      image: images.invalid:5000/etcd:3.5.16-0@sha256:00
      env: [{ name: NAME, value: node-1 }]
      volumeMounts:
        - { name: &data data, mountPath: /var/lib/etcd }
  volumes:
    - name: *data
      hostPath: { path: /srv/etcd }
`;

const UNIT = String.raw`[Unit]
Description=etcd
[Service]
; a comment
Environment="NAME=%H" 'ARGS=--data-dir /var/lib/etcd/%i'
ExecStart=/usr/bin/etcd --name ${'${NAME}'} $ARGS \
  --initial-cluster "a=http://10.77.0.11:2380\x2cb=http://10.77.0.12:2380"
`;

const VARIABLES = String.raw`# settings \
ETCD_NAME="node \"1\""
ETCD_DATA_DIR='/var/lib/etcd'/default
ETCD_INITIAL_CLUSTER=a=http://10.77.0.11:2380,\
b=http://10.77.0.12:2380
`;

const SCRIPT = `#!/bin/sh
set -a
[ -f /etc/default/etcd ] && . /etc/default/etcd
export NAME="\${NAME:-$(hostname -s)}" DIR=/var/lib/etcd
if true; then cd "$DIR"; fi
exec etcd --name "$NAME" --data-dir=$DIR/\`uname -n\` "$@" >>/var/log/etcd 2>&1
`;

const LIST = `hostname,ip_address,mac,netmask,nameservers,vlan_id,disk,labels,bmc_ip,bmc_username,bmc_password
cp-1,10.77.0.11,52:54:00:12:34:56,/24,10.77.0.2|10.77.0.3,7,/dev/sda,"type=cp|rack=a",ipmi://10.77.0.111:623,admin,"pa""ss"
cp-2,fd00::12,5254.0012.3457,64,,,/dev/nvme0n1,type=cp,https://bmc.example,admin,secret
`;

/** `regressions` once broke a parser. `read` gives something truthy for a file that it accepts. `file` is a path that it may write to. */
export const FORMATS = {
  'refloat.yaml': {
    samples: ['three-hosts.yaml', 'backups.yaml', 'built-kubeadm.yaml'].map(example),
    regressions: [`x:\n  ${'a: '.repeat(20_000)}\nb: 1\n`],
    words: YAML_WORDS,
    read(text, file) {
      writeFileSync(file, text);
      return loadDocuments(file);
    },
  },
  "a snapshot's manifest": {
    samples: [JSON.stringify(MANIFEST, undefined, 2)],
    words: ['null', '1e999', '-1', '9', '\\u0000', '"a":'],
    async read(text) {
      const { manifest, problem } = await readManifest({ placeOf: String, read: () => Buffer.from(text) }, 'a.json');
      if (problem) return void assert.match(problem.code, /^MANIFEST_/);
      assert.ok(BigInt(manifest.revision) >= 0n && Number.isFinite(Date.parse(manifest.createdAt)));
      return manifest;
    },
  },
  "a static pod's manifest": {
    samples: [POD],
    regressions: [`etcd: {a${'\t}'.repeat(80_000)}`],
    words: [...YAML_WORDS, '$(', ':1.2.3', '/..'],
    read: (text) => findStaticPod([{ path: '/etcd.yaml', text }], 'etcd')?.onHost('/var/lib/etcd/member'),
  },
  "etcd's configuration file": {
    samples: ['name: &n a\ndata-dir: /srv\nlog-outputs: [*n, b]\npeer-transport-security:\n  cert-file: /a.crt\n'],
    regressions: ['name: {toString: 1}', `a:\n${' !!set'.repeat(40_000)}`],
    words: [...YAML_WORDS, '{toString: 1}', '!!set ', '2001-01-01'],
    read: (text) => optionsFromConfig('/etcd.yaml', text),
  },
  'a unit': {
    samples: [UNIT],
    regressions: [`[Service]\nExecStart=etcd ${'${'.repeat(300_000)}`],
    words: ['[Service]\n', '${', '\\x', '\\\\', 'a'],
    read(text) {
      const variables = new Map([['ARGS', '--data-dir "/var/lib/etcd"']]);
      const commands = systemd
        .serviceDirectives(text)
        .map(([, value]) => systemd.splitWords(systemd.expandSpecifiers(value, 'etcd@a.service', HOST)))
        .map((words) => systemd.expandCommand(words, variables));
      return parseFlags(commands.at(-1)?.slice(1) ?? []);
    },
  },
  'an environment file': {
    samples: [VARIABLES],
    regressions: [`A=a${' '.repeat(500_000)}b`],
    words: ['export ', 'A=', 'a'],
    read(text) {
      const read = [252, 255].flatMap((version) => [...systemd.parseEnvironmentFile(text, version)]);
      for (const [name] of read) assert.match(name, /^[A-Za-z_]\w*$/);
      return read;
    },
  },
  'a start script': {
    samples: [SCRIPT, VARIABLES],
    regressions: [
      `echo "${'$NAME '.repeat(40)}`,
      `A=1\n${'A=$A$A\n'.repeat(40)}`,
      `A="1 "\n${'A=$A$A\n'.repeat(19)}etcd $A`,
      `set -a\n${Array.from({ length: 20_000 }, (_, index) => `A${index}=1; true\n`).join('')}`,
    ],
    words: ['$(', '${', '${A:-', '$A', 'A=$A$A;', 'A=1;', '&&', 'if ', 'a'],
    read(text) {
      const invocation = { command: ['start', '--debug'], variables: new Map(), workingDirectory: '/' };
      return new ShellReader(async () => [], invocation, HOST).read(text);
    },
  },
  known_hosts: {
    samples: [
      `# hosts\n${formatKnownHost('etcd-?,!etcd-9,[10.77.0.11]:22', KEY, false)} a comment\n` +
        `@revoked ${formatKnownHost('*', keyOf(2), false)}\n${formatKnownHost('|1|c2FsdA==|aGFzaA==', KEY, false)}\n`,
    ],
    words: ['@cert-authority ', '|1|', 'AAAA', '////'],
    read(text) {
      const entries = entriesFor('etcd-1', parseKnownHosts(text, 'known_hosts'));
      assert.notEqual(judgeKey(IMPOSTOR, entries).kind, 'known');
      return judgeKey(KEY, entries).kind === 'known';
    },
  },
  ssh_config: {
    samples: ['Host etcd-* !etcd-9\n  User = "o ps" # who\n  Port 22\nMatch host etcd-1 user *\n  IdentityFile ~/%h\n'],
    regressions: [`User${' '.repeat(200_000)}a\u2028b`],
    words: ['Match ', 'Host ', 'all ', 'a'],
    read(text, configFile) {
      writeFileSync(configFile, text);
      return readOptions({ alias: 'etcd-1', configFile });
    },
  },
  'a hardware list': {
    samples: [LIST, LIST.replaceAll(',', ';').replaceAll('\n', '\r\n')],
    regressions: [
      LIST.replace('5254.', ':'.repeat(500_000)),
      LIST + '\n'.repeat(4e6),
      LIST + '%\n'.repeat(4e6),
      `${LIST}${'\r'.repeat(500_000)}a`,
    ],
    words: ['""', 'mac', '::', '://', '0', 'a'],
    async read(text, file) {
      writeFileSync(file, text);
      return readMachines(file, await readTable(file)).errors.length === 0;
    },
  },
};
