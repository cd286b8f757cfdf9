import assert from 'node:assert/strict';
import fc from 'fast-check';
import { byValue, compare } from '../../../src/activities/contents/compare.js';
import { checkPartialOptions } from '../../../src/model/checks/partial.js';
import { changesInPlan, Tally } from '../../../src/model/contents/changes.js';
import { fieldChanges, hiddenIfSecret } from '../../../src/model/contents/fields.js';
import { FIELDS, Sieve } from '../../../src/model/contents/filter.js';
import { Catalog, nameOf } from '../../../src/model/contents/items.js';
import { Search } from '../../../src/model/contents/search.js';
import { canonicalJson } from '../../../src/model/digest.js';
import { addToFilter } from '../../../src/starter/cli/flags/filter.js';

const SEEDED = { seed: 2026, numRuns: 200 };
const catalog = new Catalog('/registry');
const KEYS = {
  '/registry/namespaces/shop': 'Namespace/shop',
  '/registry/deployments/shop/till': 'Deployment/shop/till',
  '/registry/services/specs/shop/till': 'Service/shop/till',
  '/registry/secrets/bank/login': 'Secret/bank/login',
  '/registry/minions/cp-1': 'Node/cp-1',
  '/registry/example.com/widgets/shop/blue': 'widgets.example.com/shop/blue',
  '/registry/example.com/secrets/red': 'secrets.example.com/red',
  '/registry/masterleases/10.0.0.1': '/registry/masterleases/10.0.0.1',
  '/registry-2/pods/a/b': '/registry-2/pods/a/b',
};
const items = Object.keys(KEYS).map((key) => catalog.itemAt(key));

function sift(...texts) {
  const sieve = new Sieve(texts.reduce((filter, text) => addToFilter(text, filter), {}));
  return { names: items.filter((item) => sieve.passes(item)).map(nameOf), findings: sieve.unmatched('it') };
}

describe("a snapshot's contents", () => {
  it('are named by kind, namespace and name where they are objects', () => {
    assert.deepEqual(items.map(nameOf), Object.values(KEYS));
  });

  it('match every field of a filter, and any value of one field', () => {
    assert.equal(sift('namespace=shop').names.length, 4);
    assert.deepEqual(sift('namespace=shop, kind=deploy,SVC').names, ['Deployment/shop/till', 'Service/shop/till']);
    assert.deepEqual(sift('kind=deployments.apps', 'name=till').names, ['Deployment/shop/till']);
    assert.deepEqual(sift('kind=secrets.example.com').names, ['secrets.example.com/red']);
    assert.deepEqual(addToFilter('kind=pod,prefix=/a,name=b '), { kind: ['pod'], prefix: ['/a,name=b '] });
    for (const field of FIELDS) assert.deepEqual(addToFilter(`${field}=x`), { [field]: ['x'] });
  });

  it('blame only the value that is a slip, even when another value matches', () => {
    for (const texts of [['namespace=shpo', 'kind=deploy'], ['namespace=bank,shpo']]) {
      const [finding, ...others] = sift(...texts).findings;
      assert.deepEqual([finding.code, others], ['NOTHING_MATCHES', []]);
      assert.match(finding.remedy, /^The nearest for namespace: "shop"/);
    }
    assert.match(sift('namespace=shop', 'name=login').findings[1].remedy, /for name: .*"till"/);
  });

  it('are searched for an object by its name, or for a whole key', () => {
    const found = (wanted) => items.filter((item) => new Search(wanted).finds(item)).map(nameOf);
    assert.deepEqual(found('deploy/shop/till'), ['Deployment/shop/till']);
    assert.deepEqual(found('ns/shop'), ['Namespace/shop']);
    assert.deepEqual([found('/registry-2/pods/a/b').length, found('/registry-2/pods').length], [1, 0]);
  });

  it('differ exactly where two maps do', async () => {
    const data = fc.dictionary(fc.stringMatching(/^[ab/]{1,3}$/), fc.stringMatching(/^[ab]{0,2}$/));
    const entriesOf = (map) => async (visit) =>
      Object.entries(map).forEach(([key, value]) => visit({ key: Buffer.from(key), value: Buffer.from(value) }));
    const property = fc.asyncProperty(data, data, async (saved, now) => {
      const seen = { vanish: [], comeBack: [], change: [] };
      const sides = { snapshot: entriesOf(saved), present: entriesOf(now), catalog: new Catalog(), stamp: byValue };
      const { total, groups } = await compare({ ...sides, onDifference: (effect, { key }) => seen[effect].push(key) });
      assert.deepEqual(seen, {
        vanish: Object.keys(now).filter((key) => !(key in saved)),
        comeBack: Object.keys(saved).filter((key) => !(key in now)),
        change: Object.keys(now).filter((key) => key in saved && saved[key] !== now[key]),
      });
      for (const [effect, keys] of Object.entries(seen)) {
        assert.deepEqual(
          [total[effect], groups.reduce((sum, group) => sum + group[effect], 0)],
          [keys.length, keys.length],
        );
      }
    });
    await fc.assert(property, SEEDED);
  });

  it('are summed up in a few lines, however much differs', () => {
    const tally = new Tally();
    for (let index = 0; index < 8000; index++) {
      for (const key of [`pods/ns-${index}/a`, `minions/node-${index}`])
        tally.add('vanish', catalog.itemAt(`/registry/${key}`));
    }
    const summary = changesInPlan(tally.changes());
    assert.match(summary.facts[0].value, /^16000 would vanish/);
    assert.match(summary.warnings[0], /^8000 Nodes would be forgotten: node-0, .* and 7990 more\./);
    assert.ok(JSON.stringify(summary).length < 1000);
  });

  it('have a changed field exactly when they are not equal', () => {
    const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));
    const property = fc.property(json, json, (from, to) => {
      assert.deepEqual(fieldChanges(from, from), []);
      assert.equal(fieldChanges(from, to).length > 0, canonicalJson(from) !== canonicalJson(to));
    });
    fc.assert(property, SEEDED);
  });

  it("never show a Secret's value in a changed field", () => {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'SECRET' };
    const secret = { metadata: { annotations }, data: { 'tls.key': 'SECRET', plain: 'SECRET' } };
    const changes = [...fieldChanges({}, secret), ...fieldChanges(secret, { data: null })].map(hiddenIfSecret);
    assert.equal(changes.length, 5);
    assert.doesNotMatch(JSON.stringify(changes), /SECRET/);
  });

  it('are never all restored for a filter that is empty, or missing beside --overwrite', () => {
    for (const options of [{ only: {} }, { overwrite: true }, { only: { name: ['a'] }, map: { a: 'b' } }]) {
      assert.deepEqual(
        checkPartialOptions(options).map(({ code }) => code),
        ['USAGE'],
      );
    }
    assert.deepEqual(checkPartialOptions({ only: { name: ['a'] }, overwrite: true }), []);
  });
});
