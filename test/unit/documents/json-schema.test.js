import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parseAllDocuments } from 'yaml';
import { documentJsonSchema } from '../../../src/model/documents/json-schema.js';
import { documentSchemas } from '../../../src/model/resources.js';
import { checkout } from '../../lab/tools.js';

const EXAMPLES = join(checkout, 'examples');
const documentsIn = (name) =>
  parseAllDocuments(readFileSync(join(EXAMPLES, name), 'utf8'), { merge: true }).map((document) => document.toJS());

describe('the JSON Schema for editors', () => {
  let validate;
  before(() => (validate = new Ajv({ validateFormats: false, strictTypes: false }).compile(documentJsonSchema())));
  const faultOf = (document) => (validate(document) ? undefined : validate.errors[0]);

  it('accepts every example, and knows every kind', () => {
    for (const name of readdirSync(EXAMPLES).filter((file) => file.endsWith('.yaml')))
      for (const document of documentsIn(name)) assert.equal(faultOf(document), undefined, name);
    for (const kind of Object.keys(documentSchemas)) assert.equal(faultOf({ kind }).keyword, 'required');
  });

  it('points at a misspelt field, a wrong type and an unknown kind', () => {
    const [host] = documentsIn('one-host.yaml');
    const withSsh = (ssh) => faultOf({ ...host, spec: { ...host.spec, ssh } });
    assert.deepEqual(withSsh({ usr: 'ops' }).params, { additionalProperty: 'usr' });
    assert.equal(withSsh({ port: 'ssh' }).instancePath, '/spec/ssh/port');
    assert.equal(faultOf([host, { ...host, kind: 'Hots' }]).instancePath, '/1/kind');
    assert.equal(faultOf({ kind: 'List', items: [{ ...host, spec: 1 }] }).instancePath, '/items/0/spec');
  });
});
