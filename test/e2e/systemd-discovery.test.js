import assert from 'node:assert/strict';
import { posix } from 'node:path';
import fc from 'fast-check';
import { quote } from 'shlex';
import { discoverMember } from '../../src/activities/hosts/discovery.js';
import { SshPool } from '../../src/activities/ssh/pool.js';
import { parseEnvironmentFile } from '../../src/distributions/host/systemd-syntax.js';
import { needsSystemdLab, startSystemdLab, until } from '../lab/index.js';

const UNITS = '/etc/systemd/system';
const DROP_INS = `${UNITS}/etcd.service.d`;
const URLS = (client, peer) =>
  `--listen-client-urls ${client} --advertise-client-urls ${client} --listen-peer-urls ${peer} --initial-advertise-peer-urls ${peer}`;

/** Each is a way to set etcd up. `unit` is the one to start, and `mask` puts Debian's own out of the way. */
const LAYOUTS = {
  "Debian's package, untouched": { files: {} },
  "Debian's package, with DAEMON_ARGS, quotes, continued lines and CRLF": {
    files: {
      '/etc/default/etcd': [
        '# a comment',
        `DAEMON_ARGS="-wal-dir '/srv/my wal' \\\n  --quota-backend-bytes=4000000000 --enable-pprof"`,
        `  ETCD_DATA_DIR = '/srv/it'"'s \\$(here)"`,
        'export ETCD_NAME=ignored',
        'ETCD_LISTEN_CLIENT_URLS=http://0.0.0.0:4001  ',
        'ETCD_ADVERTISE_CLIENT_URLS="http://10.77.0.11:4001"',
      ].join('\r\n'),
    },
  },
  'drop-ins that reset, shadow and order one another': {
    files: {
      '/etc/default/etcd': 'ETCD_NAME=dropped\n',
      '/lib/systemd/system/etcd.service.d/10-a.conf': '[Service]\nEnvironment=ETCD_WAL_DIR=/srv/shadowed\n',
      [`${DROP_INS}/10-a.conf`]:
        '[Service]\nEnvironmentFile=\nEnvironment=\nEnvironment="ETCD_NAME=from a" A=1\nExecStart=\n' +
        'ExecStart=-@/usr/bin/etcd kv \\\n# within\n  --data-dir=${BASE}/%N\\x21 $NONE\nEnvironmentFile=/srv/env/*.env\n',
      [`${UNITS}/etcd2.service.d/20-alias.conf`]:
        '[Service]\nEnvironment=ETCD_NAME=%p-%H\nWorkingDirectory=/srv\nUser=\n',
      [`${UNITS}/service.d/30-all.conf`]: '[Service]\nUnsetEnvironment=ETCD_WAL_DIR\n',
      '/srv/env/1.env': 'BASE=wrong\nETCD_WAL_DIR=/srv/unset\n',
      '/srv/env/2.env': 'BASE=./relative\n',
    },
  },
  'a configuration file, which wins over flags and variables': {
    files: {
      '/etc/default/etcd': 'DAEMON_ARGS=--config-file /srv/etcd.yml --wal-dir /srv/ignored\n',
      '/srv/etcd.yml':
        'name: filed\nwal-dir:\nquota-backend-bytes: 0\nlisten-peer-urls: http://10.77.0.11:7001\n' +
        'initial-advertise-peer-urls: http://10.77.0.11:7001\ninitial-cluster: filed=http://10.77.0.11:7001\n',
      [`${DROP_INS}/folder.conf`]: '[Service]\nWorkingDirectory=/srv\n',
    },
  },
  "etcdadm's unit": {
    files: {
      [`${UNITS}/etcd.service`]: '[Service]\nType=notify\nEnvironmentFile=/srv/etcd.env\nExecStart=/opt/bin/etcd\n',
      '/srv/etcd.env':
        'ETCD_NAME=adm\n\n# Other\nETCD_DATA_DIR=/srv/data/\nETCD_STRICT_RECONFIG_CHECK=true\nGOMAXPROCS=2\n',
    },
    prepare: 'mkdir -p /opt/bin && ln -f /usr/bin/etcd /opt/bin/etcd',
  },
  'an instance of a template': {
    mask: true,
    unit: 'kv@blue-one.service',
    files: {
      [`${UNITS}/kv@.service`]:
        '[Service]\nType=notify\nExecStart=etcd --name %i --data-dir /srv/%I\n[Install]\nWantedBy=multi-user.target\n',
    },
    prepare: 'systemctl enable kv@blue-one',
  },
  'env around sh -c, beside a backup job and a proxy': {
    mask: true,
    unit: 'store.service',
    files: {
      [`${UNITS}/store.service`]:
        '[Service]\nUser=etcd\nExecStart=/usr/bin/env ETCD_DATA_DIR=data /bin/sh -c ' +
        `'cd /srv && GOMAXPROCS=$(nproc) exec /usr/bin/etcd --name "$(hostname)-x" --wal-dir $\${WAL:-wal}'\n`,
      [`${UNITS}/etcd-proxy.service`]: '[Service]\nExecStart=/usr/bin/etcd grpc-proxy start\n',
      [`${UNITS}/etcd-backup.service`]: `[Service]\nExecStart=/bin/sh -c 'tar cf /tmp/b.tar /var/lib/etcd'\n`,
    },
  },
  'a script that sources its settings': {
    files: {
      [`${DROP_INS}/script.conf`]: '[Service]\nEnvironment=\nExecStart=\nExecStart=/srv/run-etcd --name scripted\n',
      '/srv/run-etcd':
        '#!/bin/sh\nset -eu\nETCD_WAL_DIR=/srv/not-exported\nif [ -f /srv/settings ]; then\n  . /srv/settings\nfi\n' +
        `exec nice -n 5 etcd "$@" \\\n  ${URLS('"http://$IP:4001"', 'http://localhost:2380')} 2>&1\n`,
      '/srv/settings': 'IP=10.77.0.11 # ours\nexport ETCD_DATA_DIR="/srv/${IP}"\n',
    },
    prepare: 'chmod +x /srv/run-etcd',
  },
};

describe('discovery under systemd', () => {
  let lab, host, pool;

  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ hosts: 1, etcd: '3.5' });
    [host] = lab.hosts;
    pool = new SshPool();
  });
  after(async function () {
    this.timeout(120_000);
    await pool?.close();
    await lab?.down();
  });

  function discover(etcd) {
    const [document] = lab.documents();
    document.spec.etcd = etcd;
    return discoverMember(pool.shell(document), document);
  }

  const refusal = (etcd) =>
    discover(etcd).then(
      () => assert.fail('It was not refused.'),
      ({ findings: [finding] }) => finding,
    );

  async function setUp({ files = {}, mask, prepare = ':' }) {
    await host.sh(`systemctl stop etcd store 'kv@*' 2>/dev/null; systemctl reset-failed
      cd ${UNITS} && rm -rf etcd.service etcd-* etcd*.d service.d store.service kv@* */kv@* /lib/systemd/system/etcd.service.d
      rm -rf /etc/default/etcd /srv /opt/bin /var/lib/etcd/default && install -d -o etcd /srv`);
    for (const [path, input] of Object.entries(files)) {
      await host.sh(`mkdir -p ${quote(posix.dirname(path))} && cat > ${quote(path)}`, { input });
    }
    await host.sh(`${mask ? 'systemctl mask etcd' : ':'} && ${prepare}`);
  }

  /** What etcd logs as it starts, and what the kernel says of its process. */
  async function observe(unit) {
    await host.sh(`systemctl daemon-reload && systemctl start ${quote(unit)}`);
    const pid = (await host.sh(`systemctl show --property MainPID --value ${quote(unit)}`)).trim();
    const logged = JSON.parse(
      await until(() => host.sh(`journalctl _PID=${pid} -o cat | grep -m1 'starting an etcd server'`)),
    );
    const [cwd, binary, user] = (await host.sh(`cd /proc/${pid} && readlink cwd exe && stat -c %U .`)).split('\n');
    return {
      name: logged.name,
      dataDir: posix.resolve(cwd, logged['data-dir']),
      walDir: logged['wal-dir'] ? posix.resolve(cwd, logged['wal-dir']) : undefined,
      peerUrls: logged['initial-advertise-peer-urls'],
      clientUrls: logged['advertise-client-urls'],
      quotaBytes: logged['quota-backend-bytes'],
      version: logged['etcd-version'],
      binary,
      user: user === 'root' ? undefined : user,
      service: { kind: 'systemd', unit },
      listeners: [logged['listen-peer-urls'].join(), logged['listen-client-urls'].join()],
    };
  }

  for (const [title, layout] of Object.entries(LAYOUTS)) {
    it(`finds, before etcd has ever run, what it then uses: ${title}`, async () => {
      await setUp(layout);
      const found = await discover();
      const { listeners, ...used } = await observe(layout.unit ?? 'etcd.service');

      assert.deepEqual(Object.fromEntries(Object.keys(used).map((key) => [key, found[key]])), used);
      assert.deepEqual([found.flags['listen-peer-urls'], found.flags['listen-client-urls']], listeners);
      await until(() => host.sh(`etcdctl --endpoints ${found.client.url} endpoint health`));
      assert.deepEqual(await discover(), found);
    });
  }

  it('reads any environment file as systemd does', async () => {
    const piece = fc.constantFrom(
      '\nA=',
      '\nB=',
      '\nC =',
      'a',
      'b c',
      ' ',
      '\t',
      '"',
      "'",
      '\\',
      '\n',
      '\r\n',
      '#',
      ';',
      '$A',
      '=',
    );
    const texts = fc
      .sample(fc.array(piece, { minLength: 4, maxLength: 24, size: 'max' }), { seed: 2, numRuns: 40 })
      .map((pieces) => `A=${pieces.join('')}`);
    await setUp({});
    const version = Number(/\d+/.exec(await host.sh('systemctl --version'))[0]);
    for (const input of texts) {
      const output = await host.sh(
        'cat > /srv/env; systemd-run -q --wait -p EnvironmentFile=/srv/env -p StandardOutput=truncate:/srv/out env -0; cat /srv/out',
        { input },
      );
      const given = output.split('\0').filter((entry) => /^[ABCa][a-cABC]*=/.test(entry));
      const parsed = [...parseEnvironmentFile(input, version)].map((entry) => entry.join('='));
      assert.deepEqual(parsed.filter((entry) => /^[ABCa]/.test(entry)).sort(), given.sort(), JSON.stringify(input));
    }
  }).timeout(120_000);

  it('gives the same answer under an alias, and with a drop-in that only holds etcd down', async () => {
    await setUp({});
    const found = await discover();
    assert.deepEqual(await discover({ unit: 'etcd2' }), found);
    await setUp({
      files: { [`${DROP_INS}/hold.conf`]: '[Unit]\nConditionPathExists=!/hold\n[Service]\nRestart=no\n' },
    });
    assert.deepEqual(await discover(), found);
  });

  it('asks for etcd.unit when two units run etcd, and then reads that one', async () => {
    await setUp({ files: { [`${UNITS}/etcd-events.service`]: '[Service]\nExecStart=/usr/bin/etcd --name events\n' } });
    const { code, message, remedy } = await refusal();
    assert.equal(code, 'ETCD_UNIT_AMBIGUOUS');
    assert.match(message, /etcd-events\.service or etcd\.service/);
    assert.match(remedy, /etcd\.unit/);
    assert.equal((await discover({ unit: 'etcd-events' })).dataDir, '/events.etcd');
    assert.match((await refusal({ unit: 'etcd-event' })).remedy, /etcd-events\.service/);
  });

  it('says that the unit is masked', async () => {
    await setUp({ mask: true });
    assert.equal((await refusal()).code, 'ETCD_UNIT_MASKED');
    assert.equal((await refusal({ unit: 'etcd2' })).code, 'ETCD_UNIT_MASKED');
  });

  it('never runs a script named etcd that starts a container, and asks for overrides', async () => {
    await setUp({
      files: {
        [`${DROP_INS}/docker.conf`]: '[Service]\nExecStart=\nExecStart=/opt/bin/etcd\n',
        '/opt/bin/etcd':
          '#!/bin/bash\ntouch /srv/ran\n/usr/bin/docker run --net=host image \\\n /usr/local/bin/etcd "$@"\n',
      },
      prepare: 'chmod +x /opt/bin/etcd',
    });
    const { code, message, remedy } = await refusal();
    assert.equal(code, 'ETCD_SETTING_UNKNOWN');
    assert.match(message, /docker/);
    assert.match(remedy, /etcd\.envFiles/);
    assert.equal(await host.sh('ls /srv'), '');
  });

  it('reports a setting given twice, with which etcd does not start', async () => {
    await setUp({ files: { '/etc/default/etcd': 'DAEMON_ARGS=--name twice\n' } });
    assert.equal((await refusal()).code, 'ETCD_CONFIG_INVALID');
    await assert.rejects(host.sh('systemctl daemon-reload; systemctl start etcd'));
  });
});
