import assert from 'node:assert/strict';
import { S3Shelf } from '../../../src/activities/store/s3/s3-shelf.js';

describe('listing a folder in a bucket', () => {
  /** `pages` are by the token that asks for each. */
  function shelfOf(pages) {
    const listObjectsV2 = async ({ ContinuationToken = 'first' }) => pages[ContinuationToken];
    const bucket = { spec: { bucket: 'backups' }, call: (_, request) => request({ listObjectsV2 }, 'backups') };
    return new S3Shelf(bucket, 'main');
  }

  it('reads every page, even past an empty one', async () => {
    const shelf = shelfOf({
      first: { Contents: [{ Key: 'main/a.db' }], IsTruncated: true, NextContinuationToken: 'empty' },
      empty: { IsTruncated: true, NextContinuationToken: 'last' },
      last: { Contents: [{ Key: 'main/b.db' }] },
    });
    assert.deepEqual([...(await shelf.list()).keys()], ['a.db', 'b.db']);
  });

  it('does not take a first page with no token for the whole', async () => {
    const shelf = shelfOf({ first: { Contents: [{ Key: 'main/a.db' }], IsTruncated: true } });
    await assert.rejects(shelf.list(), /listed only a part of s3:\/\/backups\/main/);
    await assert.rejects(shelf.folders(), /listed only a part/);
  });
});
