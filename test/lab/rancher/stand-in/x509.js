// Just enough DER to make ECDSA certificates, since a host has no openssl.
import { createPublicKey, generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';
import { isIPv4 } from 'node:net';

export const DAY = 24 * 60 * 60 * 1000;

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.of(tag, ...length), body]);
}

const headerSize = (bytes) => 2 + (bytes[1] < 128 ? 0 : bytes[1] & 127);

/** The elements of a sequence, each still encoded. */
function elements(bytes) {
  const found = [];
  for (let rest = bytes.subarray(headerSize(bytes)); rest.length > 0; rest = rest.subarray(found.at(-1).length)) {
    const header = headerSize(rest);
    found.push(rest.subarray(0, header + (header === 2 ? rest[1] : rest.readUIntBE(2, header - 2))));
  }
  return found;
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, 'hex'));
const time = (ms) => der(0x17, new Date(ms).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, ''));
const attribute = (id, text) => der(0x31, sequence(oid(id), der(0x0c, text)));
const extension = (id, value) => sequence(oid(id), der(0x04, value));
const alternativeName = (name) => (isIPv4(name) ? der(0x87, name.split('.').map(Number)) : der(0x82, name));
const fieldsOf = (pem) => elements(elements(new X509Certificate(pem).raw)[0]);

const ECDSA_SHA256 = sequence(oid('2a8648ce3d040302'));
const USAGES = { server: oid('2b06010505070301'), client: oid('2b06010505070302') };
const [ALGORITHM, VALIDITY, SUBJECT] = [2, 4, 5];

function signed(fields, key) {
  const body = sequence(...fields);
  return new X509Certificate(sequence(body, fields[ALGORITHM], der(0x03, [0], sign('sha256', body, key)))).toString();
}

export const newKey = () =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });

/** A certificate for `key`. Without an `issuer` (`{cert, key}`) it is a self-signed authority. */
export function certify({ key, name, group, usages = [], hosts = [], days, issuer }) {
  const subject = sequence(...(group ? [attribute('55040a', group)] : []), attribute('550403', name));
  const extensions = issuer
    ? [extension('551d0f', der(0x03, [5, 0xa0])), extension('551d25', sequence(...usages.map((use) => USAGES[use])))]
    : [extension('551d0f', der(0x03, [2, 0xa4])), extension('551d13', sequence(der(0x01, [255])))];
  if (hosts.length > 0) extensions.push(extension('551d11', sequence(...hosts.map(alternativeName))));
  const start = issuer ? Date.parse(new X509Certificate(issuer.cert).validFrom) : Date.now() - 3_600_000;
  const fields = [
    der(0xa0, der(0x02, [2])),
    der(0x02, [1], randomBytes(7)),
    ECDSA_SHA256,
    issuer ? fieldsOf(issuer.cert)[SUBJECT] : subject,
    sequence(time(start), time(Date.now() + days * DAY)),
    subject,
    createPublicKey(key).export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(...extensions)),
  ];
  return signed(fields, issuer?.key ?? key);
}

/** The same certificate with another end. */
export function redate(pem, issuerKey, notAfter) {
  const fields = fieldsOf(pem);
  const start = Math.min(Date.parse(new X509Certificate(pem).validFrom), notAfter - DAY);
  return signed(fields.with(VALIDITY, sequence(time(start), time(notAfter))), issuerKey);
}
