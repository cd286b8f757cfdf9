import assert from 'node:assert/strict';
import { accessTo } from '../../../src/activities/backups/sync/buckets.js';
import { optionsInSecret, serverS3From, withAuthoritiesIn } from '../../../src/distributions/rancher/s3.js';
import { backupSpec } from '../../../src/model/spec/backup.js';
import { parseStoreUrl } from '../../../src/model/store-url.js';
import { refusal } from '../../support/refusal.js';
import { fileOf } from '../../support/snapshots.js';

describe("a store's settings", () => {
  const inBucket = (fields) => ({ store: { s3: { bucket: 'backups', ...fields } } });
  const REFUSED = {
    'no place': [{ store: {} }, /exactly one of path and s3/],
    'two places': [{ store: { path: 'a', s3: { bucket: 'backups' } } }, /exactly one/],
    'a URL as the bucket': [inBucket({ bucket: 's3://backups' }), /no s3:/],
    'an endpoint with no scheme': [inBucket({ endpoint: 'minio:9000' }), /must be a URL/],
    'keys in the endpoint': [inBucket({ endpoint: 'https://id:key@minio' }), /no user/],
    'a prefix that climbs': [inBucket({ prefix: 'a/../b' }), /between its slashes/],
    'half a pair of keys': [inBucket({ accessKeyId: { env: 'ID' } }), /or neither/],
    'a KMS key with no KMS': [inBucket({ kmsKeyId: 'key' }), /aws:kms/],
    'encryption with no key': [{ ...inBucket(), encryption: {} }, /identity, recipients or both/],
    'a private key as a recipient': [{ ...inBucket(), encryption: { recipients: ['AGE-SECRET-KEY-1'] } }, /public key/],
  };
  for (const [title, [spec, wording]] of Object.entries(REFUSED)) {
    it(`refuse ${title}`, () => assert.match(backupSpec.safeParse(spec).error.issues[0].message, wording));
  }

  it('are read from a URL or a path, and a URL that is refused is not repeated', () => {
    const urls = ['s3://backups', 's3://backups/a b//c/', 'file:///my%20dir', './100%'];
    assert.deepEqual(urls.map(parseStoreUrl), [
      { s3: { bucket: 'backups' } },
      { s3: { bucket: 'backups', prefix: 'a b/c' } },
      { path: '/my dir' },
      { path: './100%' },
    ]);
    for (const url of ['', 's3://', 's3://id:hidden@backups/a', 'gs://backups', 'file://host/a']) {
      assert.throws(
        () => parseStoreUrl(url),
        ({ message }) => /^STORE_URL_INVALID/.test(message) && !/hidden/.test(message),
      );
    }
  });
});

describe('the S3 settings of RKE2 and k3s', () => {
  it("follow upstream's defaults, from flags or from a Secret", () => {
    const place = ({ endpoint, region, pathStyle }) => [endpoint, region, pathStyle];
    const data = {
      'etcd-s3-bucket': btoa('b'),
      'etcd-s3-endpoint': btoa('minio:9000'),
      'etcd-s3-insecure': btoa('true'),
    };
    assert.deepEqual(place(serverS3From(optionsInSecret(data))), ['http://minio:9000', 'us-east-1', true]);
    assert.deepEqual(place(serverS3From({ bucket: 'b', endpoint: 's3.amazonaws.com', region: 'r' })), [
      undefined,
      'r',
      false,
    ]);
    const byName = { bucket: 'b', endpoint: 'minio', 'bucket-lookup-type': 'DNS' };
    assert.deepEqual(place(serverS3From(byName)), ['https://minio', 'us-east-1', false]);
    assert.equal(serverS3From({ endpoint: 'minio' }), undefined);
  });

  it("trust the Secret's own CA and every value of the ConfigMap that it names", () => {
    const configMap = { data: { 'a.pem': 'text' }, binaryData: { b: btoa('binary') } };
    const options = withAuthoritiesIn(configMap, { bucket: 'b', 'endpoint-ca': 'own' });
    assert.equal(serverS3From(options).ca, 'own\ntext\nbinary');
    assert.equal(serverS3From(withAuthoritiesIn({}, { bucket: 'b' })).ca, undefined);
  });

  it("borrow the store's keys for the same endpoint, and for no other", async () => {
    const keys = { accessKeyId: { file: await fileOf('id\r\n') }, secretAccessKey: { file: await fileOf('key') } };
    const server = serverS3From({ bucket: 'theirs', endpoint: 'minio:443' });
    const { bucket, credentials } = await accessTo(server, { bucket: 'ours', endpoint: 'https://minio/', ...keys });
    assert.deepEqual([bucket, credentials.accessKeyId], ['theirs', 'id']);
    for (const store of [undefined, keys, { endpoint: 'https://other', ...keys }]) {
      await refusal(accessTo(server, store), 'STORE_CREDENTIALS_MISSING');
    }
  });
});
