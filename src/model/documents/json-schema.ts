import { z } from 'zod';
import { API_VERSION, documentSchemas } from '../resources.js';

const ofKind = (kind: string): object => ({
  type: 'object',
  required: ['kind'],
  properties: { kind: { const: kind } },
});

/** For editors. It describes a document or a list of them, and cannot state the rules that span fields or documents. */
export function documentJsonSchema(): object {
  const list = { type: 'array', items: { $ref: '#' } };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: `Documents of ${API_VERSION}`,
    ...list,
    type: ['object', 'array', 'null'],
    required: ['kind'],
    properties: { kind: { enum: [...Object.keys(documentSchemas), 'List'] } },
    // With oneOf, an editor would list the faults of a Host as a Cluster too.
    allOf: [
      ...Object.entries(documentSchemas).map(([kind, schema]) => ({
        if: ofKind(kind),
        then: { ...z.toJSONSchema(schema, { target: 'draft-7', io: 'input' }), $schema: undefined },
      })),
      { if: ofKind('List'), then: { properties: { items: list } } },
    ],
  };
}
