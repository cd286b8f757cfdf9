import assert from 'node:assert/strict';
import { S3Shelf } from '../../../src/activities/store/s3/s3-shelf.js';

describe('making an object that must be new', () => {
  /** Gives the outcome, and the condition of each request, where the server answers with these statuses in turn. */
  async function createAgainst(...statuses) {
    const conditions = [];
    async function putObject({ IfNoneMatch }) {
      const [httpStatusCode, name = 'Error'] = [statuses[conditions.push(IfNoneMatch) - 1]].flat();
      if (httpStatusCode !== 200) throw Object.assign(new Error('refused'), { name, $metadata: { httpStatusCode } });
    }
    const bucket = { spec: { bucket: 'backups' }, call: (_, request) => request({ putObject }, 'backups') };
    return [await new S3Shelf(bucket, '').create('a.json', Buffer.from('{}')), conditions];
  }

  it('asks again after a conflict with a request under way, which does not mean that the name is taken', async () => {
    assert.deepEqual(await createAgainst(409, 200), [true, ['*', '*']]);
    assert.deepEqual(await createAgainst(409, 412), [false, ['*', '*']]);
  });

  it('takes a conflict that stays for a name that is taken', async () => {
    assert.deepEqual(await createAgainst(409, 409, 409, 409), [false, ['*', '*', '*', '*']]);
  }).timeout(10_000);

  it('drops the condition for a server that does not know it', async () => {
    assert.deepEqual(await createAgainst(501, 200), [true, ['*', undefined]]);
  });

  it('drops it too where NotImplemented comes as a 400, but for no other 400', async () => {
    assert.deepEqual(await createAgainst([400, 'NotImplemented'], 200), [true, ['*', undefined]]);
    await assert.rejects(createAgainst([400, 'BadDigest'], 200), { name: 'BadDigest' });
  });
});
