import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { packSecrets, unpackSecrets } from '../../../src/activities/site/archive.js';
import { includedInVain } from '../../../src/activities/site/gather.js';
import { resolveTarget } from '../../../src/model/documents/target.js';
import { checkSavedSettings } from '../../../src/model/plans/relocation.js';
import { chooseRenames, placesOf } from '../../../src/model/site/addresses.js';
import { moveDocuments } from '../../../src/model/site/moves.js';
import { pairHosts } from '../../../src/model/site/pairing.js';
import { rewrite, rewritePaths } from '../../../src/model/site/renames.js';
import { checkUnused } from '../../../src/model/site/unused.js';
import { hasMoved, withChanges } from '../../../src/starter/cli/operations/rebuild.js';
import { resource, withRole } from '../../lab/lab.js';
import { codes, entry, GIB, member, recordOf, SEEDED, situation, snapshot } from '../../support/situations.js';

const hostAt = (name, address, role = 'etcd') => resource('Host', { name, labels: { role } }, { address });
const CLUSTER = resource('EtcdCluster', { name: 'main' }, { hostSelector: withRole('etcd') });
const DOCUMENTS = [hostAt('a', '10.0.0.1'), hostAt('b', '10.0.0.2'), CLUSTER];
const SITE = {
  documents: DOCUMENTS,
  servers: ['a', 'b'].map((host, index) => ({ host, address: `10.0.0.${index + 1}` })),
};

describe('rewriting addresses', () => {
  it('replaces whole addresses, and names only where they are dialled', () => {
    const renames = { '10.0.0.1': '10.9.9.9', 'etcd-1': 'new.example', 'fd00::1': 'fd00::2', '10.0.0.2': 'fd00::9' };
    for (const [text, wanted] of [
      ['etcd-1=https://etcd-1:2380,x=https://10.0.0.1:2380', 'etcd-1=https://new.example:2380,x=https://10.9.9.9:2380'],
      ['--node-ip=10.0.0.1,fd00::1 host: "10.0.0.1".', '--node-ip=10.9.9.9,fd00::2 host: "10.9.9.9".'],
      [
        'https://[fd00::1]:6443 https://10.0.0.2:6443 10.0.0.2',
        'https://[fd00::2]:6443 https://[fd00::9]:6443 fd00::9',
      ],
      [
        'controlPlaneEndpoint: ETCD-1:6443\r\nserver: https://etcd-1/',
        'controlPlaneEndpoint: new.example:6443\r\nserver: https://new.example/',
      ],
    ]) {
      assert.equal(rewrite(text, renames), wanted);
    }
    const untouched =
      '10.0.0.11 110.0.0.1 10.0.0.1/24 10.0.0.1.crt /pki/etcd-1.key name: etcd-1 https://etcd-10:1 fd00::11 12:30:00';
    assert.equal(rewrite(untouched, renames), untouched);
  });

  it('is undone by the opposite renames, also when hosts swap their addresses', () => {
    const addresses = fc.uniqueArray(fc.ipV4(), { minLength: 2, maxLength: 6 });
    fc.assert(
      fc.property(addresses, fc.string(), (all, noise) => {
        const next = Object.fromEntries(all.map((address, index) => [address, all[(index + 1) % all.length]]));
        const back = Object.fromEntries(Object.entries(next).map(([old, now]) => [now, old]));
        const textOf = (list) => list.map((address) => `https://${address}:2380 ${noise} ip=${address}`).join('\n');
        assert.equal(rewrite(textOf(all), next), textOf(all.map((address) => next[address])));
        assert.equal(rewrite(rewrite(textOf(all), next), back), textOf(all));
      }),
      SEEDED,
    );
  });

  it('replaces a program by its whole path', () => {
    const text = 'ExecStart=/usr/bin/etcd --x=/usr/bin/etcdctl "/usr/bin/etcd"';
    assert.equal(
      rewritePaths(text, { '/usr/bin/etcd': '/opt/etcd' }),
      'ExecStart=/opt/etcd --x=/usr/bin/etcdctl "/opt/etcd"',
    );
  });
});

describe("choosing a moved server's addresses", () => {
  const moving = (more) => ({
    host: 'a',
    address: '10.1.0.1',
    addresses: ['10.1.0.1'],
    oldAddress: '10.0.0.1',
    places: ['10.0.0.1'],
    resolved: {},
    ...more,
  });

  it('finds where a server listened, and not where everyone does', () => {
    const etcd = {
      peerUrls: ['https://a.example:2380'],
      clientUrls: ['https://[fd00::1]:2379'],
      flags: { 'listen-client-urls': 'http://0.0.0.0:1,http://localhost:1' },
    };
    const texts = [
      '- --advertise-address=10.0.0.5\n- --bind-address=127.0.0.1',
      '# node-ip: 10.0.0.6\nnode-ip: "10.0.0.7"',
    ];
    assert.deepEqual(placesOf({ etcd }, texts), ['a.example', 'fd00::1', '10.0.0.5', '10.0.0.7']);
  });

  it('asks about a second network, and takes only an address that the host has', () => {
    const host = moving({ places: ['10.0.0.1', '10.5.0.1'], addresses: ['10.1.0.1', '10.6.0.1'] });
    assert.match(
      chooseRenames([host], {}).problems[0].remedy,
      /--map 10\.5\.0\.1=ADDRESS, with one of 10\.1\.0\.1, 10\.6\.0\.1/,
    );
    assert.match(
      chooseRenames([host], { '10.5.0.1': '10.6.0.2' }).problems[0].message,
      /10\.6\.0\.2 is not an address of this host/,
    );
    assert.deepEqual(chooseRenames([host], { '10.5.0.1': '10.6.0.1' }), {
      renames: { '10.0.0.1': '10.1.0.1', '10.5.0.1': '10.6.0.1' },
      problems: [],
    });
  });

  it('keeps a name that leads to the new host, and replaces one that does not', () => {
    const named = (address) => moving({ places: ['a.example'], resolved: { 'a.example': [address] } });
    assert.equal(chooseRenames([named('10.1.0.1')], {}).renames['a.example'], undefined);
    assert.equal(chooseRenames([named('10.0.0.1')], {}).renames['a.example'], '10.1.0.1');
  });

  it("serves at the host's own address when SSH reaches it at a translated one", () => {
    const { renames } = chooseRenames([moving({ address: '192.0.2.9', oldAddress: '192.0.2.1' })], {});
    assert.deepEqual(renames, { '192.0.2.1': '192.0.2.9', '10.0.0.1': '10.1.0.1' });
  });
});

describe('--map', () => {
  function pairsOf(documents, map, without = []) {
    const { servers, problems, others } = pairHosts(SITE, {
      target: resolveTarget(moveDocuments(documents, map)),
      map,
      without,
    });
    const pairs = servers.map(({ host, saved }) => `${saved.host} ${host.metadata.name} ${host.spec.address}`);
    return { pairs, others, problems: problems.map(({ message }) => message) };
  }

  it('takes names or addresses, on either side', () => {
    const wanted = ['a a 10.1.0.1', 'b b 10.1.0.2'];
    assert.deepEqual(pairsOf(DOCUMENTS, { a: '10.1.0.1', '10.0.0.2': '10.1.0.2', lb: 'lb2' }), {
      pairs: wanted,
      others: { lb: 'lb2' },
      problems: [],
    });
    assert.deepEqual(pairsOf(DOCUMENTS, { a: '10.0.0.2', b: '10.0.0.1' }).pairs, ['a a 10.0.0.2', 'b b 10.0.0.1']);
    assert.deepEqual(pairsOf([hostAt('a', '10.1.0.1'), hostAt('b', '10.1.0.2'), CLUSTER], { a: 'a' }).pairs, wanted);
  });

  it('takes new Hosts of the file, beside the old or in their place', () => {
    const wanted = ['b b 10.0.0.2', 'a c 10.1.0.3'];
    assert.deepEqual(pairsOf([...DOCUMENTS, hostAt('c', '10.1.0.3', 'spare')], { a: 'c' }).pairs, wanted);
    assert.deepEqual(pairsOf([...DOCUMENTS.slice(1), hostAt('c', '10.1.0.3')], { a: '10.1.0.3' }).pairs, wanted);
  });

  it('leaves no saved server out unless --without names it, and sets up no host twice or from nothing', () => {
    assert.deepEqual(pairsOf(DOCUMENTS.slice(1), {}).problems, ['No Host of the cluster replaces a.']);
    assert.deepEqual(pairsOf(DOCUMENTS.slice(1), {}, ['a']).problems, []);
    assert.deepEqual(pairsOf([...DOCUMENTS, hostAt('c', '10.1.0.3')], {}).problems, [
      'The backup holds no settings for it.',
    ]);
    assert.deepEqual(pairsOf([...DOCUMENTS, hostAt('c', '10.1.0.3')], { '10.0.0.1': 'c', b: 'c' }).problems, [
      'No Host of the cluster replaces b.',
    ]);
    assert.match(pairsOf(DOCUMENTS, {}, ['c']).problems[0], /"c" is not among/);
  });

  it('takes no member that was down at the backup for a spare', () => {
    const peer = (name, n) => ({ name, peerUrls: [`https://10.0.0.${n}:2380`] });
    const members = [peer('m1', 1), peer('m2', 2), peer('m3', 3)];
    const pool = { ...CLUSTER, spec: { ...CLUSTER.spec, replicas: 3, version: '3.5.16' } };
    const documents = [...DOCUMENTS.slice(0, 2), hostAt('c', '10.0.0.3'), hostAt('spare', '10.0.0.4'), pool];
    const site = { documents, servers: SITE.servers.map((server, index) => ({ ...server, etcd: members[index] })) };
    const problemsOf = (map, without) => {
      const target = resolveTarget(moveDocuments(documents, map));
      const { problems } = pairHosts(site, { target, map, without, manifest: { members } });
      return problems.map(({ host, message }) => `${host}: ${message}`);
    };
    for (const map of [{ a: 'a' }, { c: '10.1.0.3', spare: '10.1.0.4' }]) {
      assert.deepEqual(problemsOf(map, []), ['c: It was a member, and the backup holds no settings for it.']);
      assert.deepEqual(problemsOf(map, ['c']), []);
    }
  });

  it("changes only the addresses in the file's text", () => {
    const text = `# ours\r\nkind: Host\r\nmetadata: { name: no }\r\nspec:\r\n  address: 10.0.0.1 # rack a\r\n---\r\n- { kind: Host, metadata: { name: 1.30 }, spec: { address: '10.0.0.2' } }\r\n`;
    const change = (name, value) => ({ kind: 'Host', name, path: ['spec', 'address'], value });
    assert.equal(
      withChanges(text, [change('no', '10.1.0.1'), change('1.30', 'fd00::2')]),
      text.replace('10.0.0.1', '10.1.0.1').replace("'10.0.0.2'", '"fd00::2"'),
    );
  });
});

describe('the file of a cluster that is being rebuilt', () => {
  it('gets the new addresses once the restore is done, or has stopped on the new hosts', () => {
    const moved = ['done', 'stopped', 'failed', 'refused', 'planned'].map((outcome) =>
      hasMoved({ outcome, code: 'OK' }),
    );
    assert.deepEqual(moved, [true, true, false, false, false]);
  });

  it('is left as it is while the restore is open, or if it was abandoned', () => {
    for (const code of [
      'OPERATION_DETACHED',
      'OPERATION_UNWATCHED',
      'RUNNER_DIED',
      'OPERATION_ABANDONED',
      'UNEXPECTED',
    ])
      assert.equal(hasMoved({ outcome: 'stopped', code }), undefined, code);
  });
});

describe("the archive of a cluster's secrets", () => {
  const path = `/etc/${'long/'.repeat(30)}ü it's.key`;
  const files = [
    { path: '/etc', kind: 'folder', mode: 0o755, owner: 'root:root', content: '' },
    { path, kind: 'file', mode: 0o600, owner: 'etcd:etcd', content: '\uFEFFtext\r\n' },
    { path: '/etc/bytes', kind: 'file', mode: 0o640, owner: 'root:etcd', content: Buffer.from([0xff, 0]) },
  ];
  const secrets = {
    hosts: new Map([['../a b', new Map(files.map((file) => [file.path, file]))]]),
    authorityKeys: ['key'],
  };

  it('reads back as it was written, and opens with tar', async () => {
    const archive = await packSecrets(secrets);
    assert.deepEqual(await unpackSecrets(archive), secrets);
    assert.equal(
      String(execFileSync('tar', ['-xO', `hosts/%2E.%2Fa%20b${path}`], { input: archive })),
      files[1].content,
    );
  });
});

describe('a host that is to be rebuilt on', () => {
  const blank = { data: [], traces: [], etcdProcesses: [], runningUnits: [], furnishedBy: [], isHeld: false };
  const wanted = { clusterId: recordOf().clusterId, units: ['kubelet.service', 'k3s.service'] };
  const refusalOf = (signs, record) => checkUnused({ record }, wanted, { ...blank, ...signs })[0];

  it('runs no etcd, and no server but a kubelet that waits', () => {
    assert.equal(refusalOf({ runningUnits: ['kubelet.service', 'ssh.service'] }), undefined);
    assert.match(refusalOf({ etcdProcesses: ['42'] }).message, /etcd, as process 42/);
    assert.match(refusalOf({ runningUnits: ['k3s.service'] }).message, /running k3s/);
    const packaged = refusalOf({ data: ['/own/member/wal/0.wal'], runningUnits: ['etcd.service'] });
    assert.match(packaged.remedy, /Debian.*systemctl stop etcd.service.*move \/own away/);
  });

  it('may have the files of a rebuild that was cut short, and not of one that succeeded', () => {
    const signs = { traces: ['/etc/kubernetes/kubelet.conf'], furnishedBy: ['restore-1'], isHeld: true };
    assert.equal(refusalOf(signs), undefined);
    assert.equal(refusalOf(signs, recordOf([entry('restore-1', 'started')])), undefined);
    assert.equal(refusalOf(signs, recordOf([entry('restore-1')])).code, 'HOST_IN_USE');
    assert.equal(refusalOf({ ...signs, isHeld: false }).code, 'HOST_IN_USE');
  });

  it('is not touched for a snapshot that the saved settings already rule out', () => {
    const newcomers = [{ host: 'a', saved: { etcd: member(1, 'empty').settings } }];
    const check = (facts) => codes(checkSavedSettings(situation([]), snapshot(facts), { newcomers }));
    assert.deepEqual(check({}), []);
    assert.deepEqual(check({ authEnabled: true, bytes: 3 * GIB }), ['CREDENTIALS_NEEDED', 'SNAPSHOT_OVER_QUOTA']);
  });
});

describe('backup.include', () => {
  it('is reported where it names no file', () => {
    const include = ['/etc/haproxy/', '/etc//motd', '/etc/ha', '/etc/haporxy'];
    assert.deepEqual(includedInVain(include, ['/etc/haproxy/haproxy.cfg', '/etc/motd']), ['/etc/ha', '/etc/haporxy']);
  });
});
