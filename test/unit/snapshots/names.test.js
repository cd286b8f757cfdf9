import assert from 'node:assert/strict';
import fc from 'fast-check';
import { clusterFolder } from '../../../src/activities/store/layout.js';
import { checkSnapshotName } from '../../../src/model/snapshot.js';

describe("a snapshot's name", () => {
  it('may have spaces, quotes and shell syntax', () => {
    for (const name of ['main-20260101T000000Z', 'before upgrade', `"it's" $(x)`, '-rf', 'ü', 'x'.repeat(200)]) {
      assert.doesNotThrow(() => checkSnapshotName(name));
    }
  });

  it('cannot be blank, latest, a path, hidden or too long for a file', () => {
    for (const name of ['', '  ', 'latest', 'a/b', 'a\\b', '..', '.record', 'a\nb', 'a ', 'ü'.repeat(101)]) {
      assert.throws(() => checkSnapshotName(name), /SNAPSHOT_NAME_INVALID/);
    }
  });
});

describe("a cluster's folder", () => {
  it('has its name when that is ordinary', () => {
    assert.equal(clusterFolder('prod-2.eu west'), 'prod-2.eu west');
  });

  it('is one visible folder of its own, whatever the name', () => {
    const unit = fc.constantFrom('.', '/', '%', '2E', '2F', '~', '\0', 'é', 'a'.repeat(90));
    const names = fc.uniqueArray(fc.string({ unit, maxLength: 6 }), { minLength: 20, maxLength: 50 });
    const property = fc.property(names, (all) => {
      const folders = all.map(clusterFolder);
      assert.equal(new Set(folders).size, all.length);
      for (const folder of folders) assert.ok(/^[^./\0][^/\0]*$/.test(folder) && Buffer.byteLength(folder) < 256);
    });
    fc.assert(property, { seed: 1 });
  });
});
