import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { checkDocuments } from '../../../src/model/documents/target.js';
import { readYaml } from '../../../src/model/documents/yaml-source.js';
import { assertComplaints, cluster, host } from './helpers.js';

function thresholdsIn(servers) {
  const file = stringify([host('one'), cluster('main', { hardware: { servers } })]);
  return checkDocuments(readYaml(file).values)[1].spec.hardware.servers;
}

describe('a number in a file', () => {
  it('may have a fraction where its field takes one', () =>
    assert.deepEqual(thresholdsIn({ freeGiB: 0.5, cpus: 2 }), { freeGiB: 0.5, cpus: 2 }));

  it('is asked to be whole only where it must be', () =>
    assertComplaints(
      () => thresholdsIn({ cpus: 1.5, freeGiB: 'half' }),
      /cpus must be a whole number/,
      /freeGiB must be a number/,
    ));
});
