import fc from 'fast-check';
import assert from 'node:assert/strict';
import { appendFileSync, chmodSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { savePasswords } from '../../../src/activities/hardware-list/passwords.ts';
import { readTable } from '../../../src/activities/hardware-list/table.ts';
import { findingsOf } from '../../../src/model/errors.ts';
import { readMachines } from '../../../src/model/hardware/list/machines.ts';
import { normaliseMac } from '../../../src/model/hardware/mac.ts';
import { refloat, scratchDir } from '../../lab/index.js';

const HEADER =
  'hostname,bmc_ip,bmc_username,bmc_password,mac,ip_address,netmask,gateway,nameservers,labels,disk,vlan_id';
const ROWS = [
  'cp-1,10.9.0.1,root,hunter2,52:54:00:AB:00:01,10.8.0.1,255.255.255.0,10.8.0.254,10.8.0.53|10.8.0.54,type=cp|rack=a,/dev/sda,12',
  'worker-1,,,,52:54:00:ab:00:02,10.8.0.2,255.255.255.0,10.8.0.254,10.8.0.53,,/dev/nvme0n1,',
];
const LIST = [HEADER, ...ROWS].join('\n');
const MACHINES = [
  {
    hostname: 'cp-1',
    bmc_ip: '10.9.0.1',
    bmc_username: 'root',
    bmc_password: 'hunter2',
    mac: '52:54:00:ab:00:01',
    ip_address: '10.8.0.1',
    netmask: '255.255.255.0',
    gateway: '10.8.0.254',
    nameservers: ['10.8.0.53', '10.8.0.54'],
    labels: Object.entries({ type: 'cp', rack: 'a' }),
    disk: '/dev/sda',
    vlan_id: 12,
  },
  {
    hostname: 'worker-1',
    mac: '52:54:00:ab:00:02',
    ip_address: '10.8.0.2',
    netmask: '255.255.255.0',
    gateway: '10.8.0.254',
    nameservers: ['10.8.0.53'],
    disk: '/dev/nvme0n1',
  },
];

const eachLine = (change) =>
  LIST.split('\n')
    .map((line) => change(line.split(',')))
    .join('\n');
const messages = (findings) => findings.map(({ message }) => message.replace(/^\S*list\.csv,? ?/, ''));

function saved(content) {
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'list.csv'), content);
  return cwd;
}

const read = (content) =>
  readTable(join(saved(content), 'list.csv')).then(
    (table) => readMachines('list.csv', table),
    (error) => ({ errors: findingsOf(error) }),
  );

describe('a MAC address', () => {
  it('is the same in every usual spelling', () => {
    const spell = (hex, size, separator) => hex.match(new RegExp(`.{${size}}`, 'g')).join(separator);
    const spellings = fc.constantFrom([2, ':'], [2, '-'], [2, ' '], [2, ''], [4, '.'], [4, '-'], [6, '-']);
    const holds = (bytes, spelling) => {
      const hex = Buffer.from(bytes).toString('hex');
      assert.equal(normaliseMac(` ${spell(hex.toUpperCase(), ...spelling)} `), spell(hex, 2, ':'));
    };
    fc.assert(fc.property(fc.uint8Array({ minLength: 6, maxLength: 6 }), spellings, holds), { seed: 6 });
    assert.equal(normaliseMac('0:c:29:a:b:c'), '00:0c:29:0a:0b:0c');
    assert.equal(normaliseMac('0200.5E10.0000.0001'), '02:00:5e:10:00:00:00:01');
  });

  it('is not guessed at', () => {
    for (const text of ['', '52:54:00:ab:00', '52:54:00:ab:00:0g', '52:54-00:ab:00:01', '25400123456', '5.254E+11']) {
      assert.equal(normaliseMac(text), undefined, text);
    }
  });
});

describe('a hardware list', () => {
  const savings = {
    'as EKS Anywhere has it': LIST,
    'with semicolons and a sep line': `sep=;\n${LIST.replaceAll(',', ';')}`,
    'with tabs, in UTF-16': Buffer.from(`\uFEFF${LIST.replaceAll(',', '\t')}\r\n`, 'utf16le'),
    'in big-endian UTF-16': Buffer.from(`\uFEFF${LIST}`, 'utf16le').swap16(),
    'with a BOM and CRLF': `\uFEFF${LIST.replaceAll('\n', '\r\n')}\r\n`,
    'with CR alone': LIST.replaceAll('\n', '\r'),
    'with other titles': LIST.replace(HEADER, HEADER.toUpperCase().replaceAll('_', ' ').replace('MAC', 'MAC Address')),
    'in another order': eachLine((cells) => cells.reverse().join()),
    'with a title, blank rows and a comment': `Rack 4 (19"; new),disk\n\n${HEADER}\n,,,\n# spare\n${ROWS.join('\n \n')}\n\n`,
    'with spaces': eachLine((cells) => ` ${cells.join(' ,\u00A0')} `.replace('\u00A0hunter2', 'hunter2')),
    'with every cell quoted': eachLine((cells) => cells.map((cell) => `"${cell}"`).join(', ')),
    'joined from two files': [HEADER, ROWS[0], HEADER, ROWS[1]].join('\n'),
    'with prefix lengths': LIST.replaceAll('255.255.255.0', '/24'),
  };
  for (const [how, content] of Object.entries(savings)) {
    it(`is read ${how}`, async () =>
      assert.deepEqual(await read(content), { machines: MACHINES, errors: [], warnings: [] }));
  }

  it('has all its errors named at once, by row, column and value', async () => {
    const { errors } = await read(
      [
        'Machines',
        HEADER,
        'Cp-1,10.9.1,root,,5.254E+11,10.8.0.256,255.0.255.0,gw,10.8.0.53|x,type,sda,4095',
        '',
        ',,,,,10.8.0.2,/33,,,a=b c,,',
      ].join('\n'),
    );
    assert.deepEqual(messages(errors), [
      'row 3, column A (hostname): "Cp-1" has capitals.',
      'row 3, column B (bmc_ip): "10.9.1" is not the address of a BMC.',
      'row 3, column D (bmc_password): the cell is empty.',
      'row 3, column E (mac): "5.254E+11" is not a MAC address.',
      'row 3, column F (ip_address): "10.8.0.256" is not an IP address.',
      'row 3, column G (netmask): "255.0.255.0" is not a netmask.',
      'row 3, column H (gateway): "gw" is not an IP address.',
      'row 3, column I (nameservers): "10.8.0.53|x" is not a list of IP addresses.',
      'row 3, column J (labels): "type" is not a list of labels.',
      'row 3, column K (disk): "sda" is not a device.',
      'row 3, column L (vlan_id): "4095" is not a VLAN id.',
      'row 5, column A (hostname): the cell is empty.',
      'row 5, column J (labels): "a=b c" has a key or value that Kubernetes refuses, in label 1.',
      'row 5, column G (netmask): "/33" is too long for IPv4.',
    ]);
  });

  it('has each repeat named with both rows, however it is spelt', async () => {
    const rows = [
      'a,fd00::1,AA:BB:CC:00:00:01,10.9.0.1',
      'a,FD00:0::1,aabb.cc00.0001,ipmi://10.9.0.1:623',
      'c,10.9.0.1,,',
    ];
    const { errors } = await read(`\uFEFFhostname,ip_address,mac,bmc_ip\r\n${rows.join('\r\n')}`);
    assert.deepEqual(messages(errors), [
      'row 3, column A (hostname): "a" is also the hostname of row 2.',
      'row 3, column B (ip_address): "FD00:0::1" is also the ip_address of row 2.',
      'row 3, column C (mac): "aabb.cc00.0001" is also the mac of row 2.',
      'row 3, column D (bmc_ip): "ipmi://10.9.0.1:623" is also the bmc_ip of row 2.',
      'row 4, column B (ip_address): "10.9.0.1" is also the bmc_ip of row 2.',
    ]);
  });

  const refusals = {
    'nothing in it': ['', 'FILE_EMPTY'],
    'a header alone': [HEADER, 'FILE_EMPTY'],
    'no header': [ROWS.join('\n'), 'CSV_HEADER_INVALID'],
    'a column twice': [LIST.replace('gateway', 'IP'), 'CSV_HEADER_INVALID'],
    'an account and no password column': [
      'hostname,ip,bmc_ip,bmc_user\na,10.8.0.1,10.9.0.1,root',
      'CSV_HEADER_INVALID',
    ],
    'the bytes of a workbook': [Buffer.from('PK\x03\x04\x14\0\0\0'), 'FILE_UNREADABLE'],
    'a separator in a password': [LIST.replace('hunter2', 'x,hunter2'), 'CSV_ROW_INVALID'],
    'a cell left out before a password': [LIST.replace('10.9.0.1,root,', ''), 'CSV_ROW_INVALID'],
    'a quote that is never closed': [LIST.replace('hunter2', '"hunter2'), 'CSV_ROW_INVALID'],
    'a password in another encoding': [Buffer.from(LIST.replace('hunter2', 'hunter2é'), 'latin1'), 'CSV_VALUE_INVALID'],
    "a password in a BMC's URL": [LIST.replace('10.9.0.1', 'https://root:hunter2@10.9.0.1'), 'CSV_VALUE_INVALID'],
    "a formula's failure for a name": [LIST.replace('cp-1', '#REF!'), 'CSV_VALUE_INVALID'],
  };
  for (const [what, [content, code]] of Object.entries(refusals)) {
    it(`is refused with ${what}, and no password is shown`, async () => {
      const { errors } = await read(content);
      assert.deepEqual([...new Set(errors.map((error) => error.code))], [code]);
      assert.doesNotMatch(JSON.stringify(errors), /hunter2/);
    });
  }

  it('has a warning for what is left unused or in doubt', async () => {
    const { errors, warnings } = await read('hostname,ip,lables,bmc_ip,disk\na,10.8.0.1,x=y,10.9.0.1');
    assert.deepEqual(errors, []);
    assert.deepEqual(
      warnings.map(({ remedy }) => remedy),
      ['Did you mean "labels"?', 'Check that the row is whole.', 'Fill in bmc_username and bmc_password.'],
    );
  });

  it('keeps any quoted password as it is', async () => {
    const passwords = fc.sample(fc.string({ minLength: 1 }), { seed: 6, numRuns: 200 }).filter((one) => one.trim());
    const rows = passwords.map((one, at) => `"${one.replaceAll('"', '""')}",h${at},10.8.0.${at},10.9.0.${at},root`);
    const { machines } = await read(['bmc_password,hostname,ip,bmc_ip,bmc_user', ...rows].join('\n'));
    assert.deepEqual(
      machines.map((machine) => machine.bmc_password),
      passwords,
    );
  });
});

describe('the password files of a hardware list', () => {
  it('are replaced only with --force, and are private again afterwards', () => {
    const folder = join(scratchDir(), 'passwords');
    savePasswords(folder, [['a', 'one']], false);
    assert.throws(() => savePasswords(folder, Object.entries({ b: 'new', a: 'two' }), false), /FILE_EXISTS/);
    assert.deepEqual([readFileSync(join(folder, 'a'), 'utf8'), existsSync(join(folder, 'b'))], ['one\n', false]);

    chmodSync(join(folder, 'a'), 0o644);
    savePasswords(folder, [['a', 'one']], false);
    assert.deepEqual([statSync(folder).mode & 0o777, statSync(join(folder, 'a')).mode & 0o777], [0o700, 0o600]);
    savePasswords(folder, [['a', 'two']], true);
    assert.equal(readFileSync(join(folder, 'a'), 'utf8'), 'two\n');
  });
});

describe('refloat hardware import', () => {
  it('prints Hosts that validate accepts, with text kept as text and passwords referenced', async () => {
    const odd = ['no', '1.30', '010'].map((name, at) => `${name},,,,00:00:00:00:00:0${at},10.8.1.${at},,,,v=${name},,`);
    const cwd = saved([LIST, ...odd].join('\n'));
    const flags = ['--bmc', 'redfish', '--bmc-insecure', '--ssh-user', 'ops'];
    const { code, stdout, stderr } = await refloat(['hardware', 'import', 'list.csv', ...flags], { cwd });
    assert.equal(code, 0, stderr);
    assert.doesNotMatch(stdout + stderr, /hunter2/);

    writeFileSync(join(cwd, 'refloat.yaml'), stdout);
    const cluster = {
      kind: 'EtcdCluster',
      metadata: { name: 'main' },
      spec: { hostSelector: { matchLabels: { v: '1.30' } } },
    };
    appendFileSync(
      join(cwd, 'refloat.yaml'),
      `---\n${JSON.stringify({ apiVersion: 'refloat.dev/v1alpha1', ...cluster })}`,
    );
    const { json } = await refloat(['validate', '-o', 'json'], { cwd });
    assert.deepEqual(json.clusters, [{ name: 'main', hosts: ['1.30'] }]);
    for (const version of ['1.1', '1.2']) {
      assert.deepEqual(
        parseAllDocuments(stdout, { version }).map((one) => one.toJS()),
        json.documents.slice(0, -1),
      );
    }
    const file = join(cwd, 'bmc-passwords/cp-1');
    assert.deepEqual(json.documents[0].spec, {
      address: '10.8.0.1',
      mac: '52:54:00:ab:00:01',
      disk: '/dev/sda',
      network: { netmask: '255.255.255.0', gateway: '10.8.0.254', nameservers: ['10.8.0.53', '10.8.0.54'], vlan: 12 },
      ssh: { user: 'ops' },
      bmc: { url: 'https://10.9.0.1', username: 'root', password: { file }, insecure: true },
    });
    assert.deepEqual([readFileSync(file, 'utf8'), statSync(file).mode & 0o777], ['hunter2\n', 0o600]);
  });

  it('prints and writes nothing for a list with an error', async () => {
    const cwd = saved(LIST.replace('10.8.0.2,', '10.8.0.1,'));
    const { code, stdout, stderr } = await refloat(['hardware', 'import', 'list.csv'], { cwd });
    assert.deepEqual([code, stdout, existsSync(join(cwd, 'bmc-passwords'))], [2, '', false]);
    assert.match(stderr, /^CSV_VALUE_REPEATED: list.csv, row 3, column F/);
  });
});
