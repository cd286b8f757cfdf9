import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadTarget } from '../../../src/activities/local/documents.js';
import { checkApplied, withApplied } from '../../../src/model/applied.js';
import { belongsTo, placesOf } from '../../../src/model/backups/schedules.js';
import { checkDocuments, resolveTarget } from '../../../src/model/documents/target.js';
import { scratchDir } from '../../lab/index.js';
import { checkout } from '../../lab/tools.js';
import { recordOf } from '../../support/situations.js';
import { assertComplaints, cluster, host } from './helpers.js';

const EXAMPLE = readFileSync(join(checkout, 'examples/one-host.yaml'), 'utf8');

describe('a schedule in the file', () => {
  const line = EXAMPLE.split('\n').length;
  function load(field) {
    const file = join(scratchDir(), 'refloat.yaml');
    writeFileSync(file, `${EXAMPLE}    ${field}\n`);
    return loadTarget(file);
  }

  for (const [field, complaint] of [
    ['schedule: "0 * * *"', /not a cron line of five fields\. Write minute/],
    ['schedule: "0 0 2 * * *"', /not a cron line of five fields/],
    ['schedule: "@reboot"', /not a cron line/],
    ['schedule: "60 * * * *"', /wrong minute\. Use \*, or 0 to 59/],
    ['schedule: "*/90 * * * *"', /wrong minute.*at most 59/],
    ['schedule: "*/0 * * * *"', /wrong minute/],
    ['schedule: "0 22-2 * * *"', /wrong hour.*rising range/],
    ['schedule: "0 0 L * *"', /wrong day of the month/],
    ['schedule: "0 0 * 0 *"', /wrong month/],
    ['schedule: "0 0 * * 1#2"', /wrong day of the week.*sun to sat/],
    ['schedule: "0 0 1 * mon"', /cron would run on either, and Temporal only on both\. Make one of the two \*/],
    ['schedule: "0 0 30 feb *"', /would never run/],
    ['schedule: "CRON_TZ=Asia/Tokyo 0 0 * * *"', /Put that in backup\.timeZone/],
    ['schedule: "@every 0s"', /wrong interval/],
    ['schedule: "@every 1500ms"', /wrong interval/],
    ['timeZone: Europe/Atlantis', /not a zone of the IANA database/],
    ['timeZone: europe/berlin', /Write it as Europe\/Berlin/],
    ['timeZone: IST', /an area and a city/],
    ['timeZone: "+02:00"', /an area and a city/],
    ['keep: { last: 0 }', /keeps nothing\. Give a count above 0/],
    ['keep: {}', /keeps nothing/],
    ['keep: { last: 3, daily: -1 }', /must be at least 0/],
  ]) {
    it(`is refused with its line, cause and remedy for ${field}`, () =>
      assertComplaints(() => load(field), new RegExp(`^FIELD_INVALID: .*refloat.yaml:${line}:.*${complaint.source}`)));
  }
});

describe('the applied spec', () => {
  const backup = { store: { path: '/a/backups' }, keep: { last: 3 }, encryption: { identity: { file: '/a/key' } } };
  const targetOf = (changes, hosts = [host('one')]) =>
    resolveTarget(checkDocuments([...hosts, cluster('main', { backup: { ...backup, ...changes } })]));
  const isSpecSuperseded = (known, target) => checkApplied(known, target).length > 0;
  const origin = { operation: 'apply-1', at: 'noon', by: 'ada' };
  const record = withApplied(recordOf(), targetOf(), origin);

  it('supersedes nothing where none was ever applied', () => {
    assert.equal(isSpecSuperseded(recordOf(), targetOf()), false);
  });

  it('is the same on a laptop with other paths, logins and sources of secrets', () => {
    const theirs = { store: { path: '/b/backups' }, encryption: { identity: { env: 'KEY' } } };
    assert.equal(isSpecSuperseded(record, targetOf(theirs, [host('one', { ssh: { user: 'bob' } })])), false);
  });

  it('supersedes another retention, time zone or set of hosts', () => {
    assert.ok(isSpecSuperseded(record, targetOf({ keep: { last: 2 } })));
    assert.ok(isSpecSuperseded(record, targetOf({ timeZone: 'Asia/Tokyo' })));
    assert.ok(isSpecSuperseded(record, targetOf({}, [host('one'), host('two')])));
  });

  it('is kept apart for a Cluster and its external etcd, which share hosts', async () => {
    const file = join(checkout, 'examples/kubeadm-external-etcd.yaml');
    const targets = await Promise.all(['main', 'main-etcd'].map((name) => loadTarget(file, name)));
    const both = targets.reduce((soFar, target) => withApplied(soFar, target, origin), recordOf());
    assert.deepEqual(
      targets.map((target) => isSpecSuperseded(both, target)),
      [false, false],
    );
  });
});

describe("a schedule with a cluster's name", () => {
  const on = (clusterId, ...names) => ({ clusterId, places: placesOf({ hosts: names.map((name) => host(name)) }) });

  it("is that cluster's by its id, even on new hosts, and not another site's at the same addresses", () => {
    assert.equal(belongsTo({ mark: on('id', 'a') }, on('id', 'b')), true);
    assert.equal(belongsTo({ mark: on('id', 'a') }, on('other', 'a')), false);
  });

  it('goes by a shared host while an id is unknown', () => {
    assert.equal(belongsTo({ mark: on('id', 'a', 'b') }, on(undefined, 'b', 'c')), true);
    assert.equal(belongsTo({ mark: on(undefined, 'a') }, on('id', 'b')), false);
  });
});
