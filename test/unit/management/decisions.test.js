import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { ObjectCache } from '../../../src/activities/management/cache.js';
import { conditionsOf, fails, holds } from '../../../src/model/management/conditions.js';
import { definitionsAsYaml } from '../../../src/model/management/crds.js';
import { mirrorNameOf, MOST_MIRRORS, planMirrors } from '../../../src/model/management/mirrors.js';
import { readyVerdict } from '../../../src/model/management/readiness.js';
import { confirmFault, dueAfter, requestIdOf, restoreDueAfter } from '../../../src/model/management/when-to-run.js';
import { WorkQueue } from '../../../src/starter/controller/queue.js';
import { Turns } from '../../../src/starter/controller/turns.js';
import { checkout } from '../../lab/tools.js';
import { SEEDED } from '../../support/situations.js';
import { host, object } from './helpers.js';

const AT = '2027-01-04T08:00:00.000Z';
const HOUR = 3600_000;
const clusterRef = { kind: 'EtcdCluster', name: 'main' };
const ended = (outcome, code, attempt = 1) => ({ inputs: 'same', finishedAt: AT, outcome, code, attempt });

describe("the chart's CRDs", () => {
  it('are those of the schemas: run `make crds`', () => {
    assert.ok(readFileSync(join(checkout, 'deploy/helm/refloat/crds/crds.yaml'), 'utf8') === definitionsAsYaml());
  });
});

describe('when the controller starts an operation', () => {
  it('tries a refusal again, ever later, and leaves a failure or a cancellation for a person', () => {
    const wait = (run) => dueAfter(run, 'same', 1000) - Date.parse(AT);
    assert.deepEqual(
      [1, 2, 40].map((attempt) => wait(ended('refused', 'HOST_UNREACHABLE', attempt))),
      [1000, 2000, 600_000],
    );
    for (const run of [ended('done', 'OK'), ended('failed', 'X'), ended('stopped', 'X'), ended('refused', 'CANCELLED')])
      assert.deepEqual([dueAfter(run, 'same', 1000), dueAfter(run, 'changed', 1000)], [undefined, 0]);
  });

  it('runs a restore again only if it was refused for something missing, and that has changed', () => {
    const outcomes = fc.constantFrom('done', 'failed', 'stopped', 'refused');
    const codes = fc.constantFrom('OK', 'SNAPSHOT_NOT_FOUND', 'APPROVAL_LAPSED', 'CANCELLED', 'OPERATION_LOST');
    const isRight = (outcome, code, inputs) =>
      (restoreDueAfter(ended(outcome, code), inputs) === 0) ===
      (outcome === 'refused' && code === 'SNAPSHOT_NOT_FOUND' && inputs !== 'same');
    fc.assert(fc.property(outcomes, codes, fc.constantFrom('same', 'changed'), isRight), SEEDED);
  });

  it('takes a confirm only for the cluster, before it lapses, and if it never had more than a day', () => {
    const counts = (cluster, lifeHours, ageHours) => {
      const confirm = { cluster, notAfter: new Date(Date.parse(AT) + lifeHours * HOUR).toISOString() };
      return (
        confirmFault(
          object('EtcdRestore', 'r', { spec: { clusterRef, confirm } }),
          Date.parse(AT) + ageHours * HOUR,
        ) === undefined
      );
    };
    assert.deepEqual(
      [counts('main', 24, 23), counts('other', 2, 1), counts('main', 2, 3), counts('main', 25, 24)],
      [true, false, false, false],
    );
  });

  it('knows a restore on another management cluster, whatever its confirm', () => {
    const idOf = (name, spec, metadata) =>
      requestIdOf(object('EtcdRestore', name, { spec: { clusterRef, snapshot: 's', ...spec } }, metadata));
    assert.equal(idOf('r', { confirm: { cluster: 'main' } }, { uid: 'new' }), idOf('r'));
    assert.equal(new Set([idOf('r'), idOf('q'), idOf('r', { snapshot: 't' })]).size, 3);
  });

  it('gives one family one turn, keeps to the limit, and lets a restore past it', () => {
    const woken = [];
    const turns = new Turns(1, (key) => woken.push(key));
    const take = (id, family, kind = 'apply') => turns.take(id, { family, kind }, id);
    assert.equal(take('a', 'one'), undefined);
    assert.match(take('b', 'two'), /1 operation may run/);
    assert.match(take('c', 'one', 'restore'), /waits for the workflow a/);
    assert.equal(take('d', 'three', 'restore'), undefined);
    turns.note('a', undefined);
    assert.deepEqual(woken, ['c', 'b']);
    assert.deepEqual([take('e', 'four', 'snapshotSave'), take('f', 'four', 'restore')], [undefined, undefined]);
  });
});

describe('a status', () => {
  it("keeps a condition's time until its status changes", () => {
    const first = conditionsOf({ Ready: fails('A', '') }, [], 1, new Date(0));
    const timeAfter = (verdict) => conditionsOf({ Ready: verdict }, first, 2, new Date(AT))[0].lastTransitionTime;
    assert.deepEqual(
      [timeAfter(fails('B', '')), timeAfter(holds('C', ''))],
      ['1970-01-01T00:00:00Z', '2027-01-04T08:00:00Z'],
    );
  });

  it('is not Ready on health that was seen before the apply ended', () => {
    const reasonAfter = (observedAfter) =>
      readyVerdict(holds('Applied', ''), ended('done'), { health: 'healthy', observedAfter }).reason;
    assert.deepEqual([reasonAfter('2027-01-04T07:00:00.000Z'), reasonAfter(AT)], ['Observing', 'Ready']);
  });
});

describe('mirrors of snapshots', () => {
  const listing = (names, isComplete = true) => ({ usable: names.map((name) => ({ name })), damaged: [], isComplete });
  const mirror = (existing, spec) =>
    object('EtcdSnapshot', mirrorNameOf('main', existing), { spec: { clusterRef, existing, ...spec } });
  const askedFor = (name, status) => object('EtcdSnapshot', name, { spec: { clusterRef }, status });

  it('have valid names, and different ones', () => {
    const isValid = (name) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(mirrorNameOf('main', name));
    fc.assert(fc.property(fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' }), isValid), SEEDED);
    assert.equal(new Set(['a b', 'A-B', 's-1:/x/a-b', 's-2:/x/a-b'].map((name) => mirrorNameOf('main', name))).size, 4);
  });

  it('are made for the newest, but not for one that a resource has asked for', () => {
    const names = Array.from({ length: MOST_MIRRORS + 5 }, (_, index) => `s${index}`);
    const { create } = planMirrors('main', [askedFor('s0')], listing(names), AT);
    assert.deepEqual(
      create.map(({ stored }) => stored.name),
      names.slice(1, MOST_MIRRORS),
    );
  });

  it('go with their snapshot, but not while a place does not answer', () => {
    assert.equal(planMirrors('main', [mirror('old')], listing([]), AT).remove.length, 1);
    assert.deepEqual(planMirrors('main', [mirror('old')], listing([], false), AT), {
      create: [],
      update: [],
      remove: [],
    });
  });

  it('are never removed so that their snapshot is deleted with them', () => {
    assert.deepEqual(
      planMirrors('main', [mirror('s', { deletionPolicy: 'Delete' }), askedFor('s')], listing(['s']), AT).remove,
      [],
    );
  });

  it('stay under the policy Delete, even when their snapshot seems to be gone', () => {
    assert.deepEqual(planMirrors('main', [mirror('s', { deletionPolicy: 'Delete' })], listing([]), AT).remove, []);
  });

  it('say that a saved snapshot is gone, but not from a listing that may be older than the save', () => {
    const codesAfter = (time) =>
      planMirrors('main', [askedFor('s', { operation: ended('done') })], listing([]), time).update.map(
        ({ status }) => status.unusable[0].code,
      );
    assert.deepEqual([codesAfter(AT), codesAfter('2027-01-04T07:00:00.000Z')], [['SNAPSHOT_GONE'], []]);
  });
});

describe("the controller's memory", () => {
  const versionIn = (cache) => cache.get({ kind: 'Host', namespace: 'team', name: 'a' })?.metadata.resourceVersion;
  const at = (resourceVersion) => host('a', {}, { resourceVersion });

  it('does not go back for a late event, does for a listing, and brings back nothing that is gone', () => {
    const cache = new ObjectCache();
    for (const version of ['10', '9']) cache.put(at(version));
    assert.equal(versionIn(cache), '10');
    cache.replace('Host', undefined, [at('3')]);
    assert.equal(versionIn(cache), '3');
    cache.replace('Host', undefined, []);
    cache.update(at('11'));
    assert.equal(versionIn(cache), undefined);
  });

  it('runs a key once more if it was woken meanwhile, and lets no hung or failing key stall another', async () => {
    const runs = [];
    let release, finish;
    const finished = new Promise((resolve) => (finish = resolve));
    const work = async (key) => {
      runs.push(key);
      const times = runs.filter((one) => one === key).length;
      if (key === 'failing' && times === 1) throw new Error('broken');
      if (key === 'failing') release();
      if (key === 'slow') await (times === 1 ? new Promise((resolve) => (release = resolve)) : finish());
    };
    const queue = new WorkQueue(work, () => {});
    queue.wake('slow');
    await sleep(5);
    for (const key of ['slow', 'slow', 'failing']) queue.wake(key);
    await finished;
    assert.deepEqual(runs, ['slow', 'failing', 'failing', 'slow']);
  });
});
