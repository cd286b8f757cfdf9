import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './run.js';
import { scratchDir } from './workspace.js';

const DAY = 24 * 60 * 60 * 1000;
const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];

const daysFromNow = (days) => new Date(Date.now() + days * DAY);
const asn1Time = (date) => date.toISOString().replace(/^\d\d|[-:T]|\.\d+/g, '');

// Before OpenSSL 3.4 only `openssl ca` takes a start and an end date, and it needs all this.
const settings = (extensions) => `
[ca]
default_ca = lab
[lab]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = policy
x509_extensions = extensions
[policy]
commonName = supplied
[extensions]
${extensions.join('\n')}
`;

async function sign(dir, name, signer, extensions, { expired = false, notAfter = daysFromNow(expired ? -1 : 365) }) {
  const cwd = await mkdtemp(join(dir, 'certificate-'));
  const [cert, key] = [join(cwd, 'cert.pem'), join(cwd, 'key.pem')];
  await writeFile(join(cwd, 'settings'), settings(extensions));
  await writeFile(join(cwd, 'index'), '');
  await writeFile(join(cwd, 'serial'), `01${randomBytes(8).toString('hex')}\n`);
  await run('openssl', ['req', '-new', ...NEW_KEY, '-subj', `/CN=${name}`, '-keyout', key, '-out', 'request'], { cwd });
  const by = signer ? ['-cert', signer.cert, '-keyfile', signer.key] : ['-selfsign', '-keyfile', key];
  const dates = ['-startdate', asn1Time(daysFromNow(-30)), '-enddate', asn1Time(notAfter)];
  const files = ['-config', 'settings', '-in', 'request', '-out', cert];
  await run('openssl', ['ca', '-batch', '-notext', ...files, ...by, ...dates], { cwd });
  return { cert, key };
}

/**
 * A certificate authority: the paths `cert` and `key`, and `issue(name, {addresses, names, usages})`, which gives
 * the paths `{cert, key}`. Both also take `expired: true` or a date `notAfter`.
 */
export async function makeAuthority({ dir = scratchDir(), name = 'Lab CA', ...validity } = {}) {
  await mkdir(dir, { recursive: true });
  const asAuthority = ['basicConstraints = critical, CA:TRUE', 'keyUsage = critical, keyCertSign'];
  const authority = await sign(dir, name, undefined, asAuthority, validity);

  function issue(subject, options = {}) {
    const { addresses = [], names = ['localhost'], usages = ['serverAuth', 'clientAuth'] } = options;
    const alternatives = [...names.map((dns) => `DNS:${dns}`), ...addresses.map((address) => `IP:${address}`)];
    const extensions = ['keyUsage = critical, digitalSignature', `extendedKeyUsage = ${usages.join(', ')}`];
    if (alternatives.length > 0) extensions.push(`subjectAltName = ${alternatives.join(', ')}`);
    return sign(dir, subject, authority, extensions, options);
  }
  return { ...authority, issue };
}
