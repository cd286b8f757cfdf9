import { stringify } from 'yaml';
import { z } from 'zod';
import { documentSchemas } from '../resources.js';
import { FILE_ONLY_FIELDS } from './confinement.js';
import { CRD_RULES, validations } from './crd-rules.js';
import { GROUP, LONGEST_NAME, PLURALS, RESOURCE_KINDS, VERSION, type ResourceKind } from './names.js';
import { etcdRestoreSchema, etcdSnapshotSchema } from './requests.js';
import {
  hostedStatusSchema,
  pluginStatusSchema,
  restoreStatusSchema,
  serversStatusSchema,
  snapshotStatusSchema,
} from './status.js';

export interface Schema {
  type?: string;
  description?: string;
  format?: string;
  pattern?: string;
  allOf?: Schema[];
  anyOf?: Schema[];
  'x-kubernetes-int-or-string'?: true;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  maximum?: number;
  minimum?: number;
}

const WRITTEN = { ...documentSchemas, EtcdSnapshot: etcdSnapshotSchema, EtcdRestore: etcdRestoreSchema };

const STATUSES: Partial<Record<ResourceKind, z.ZodType>> = {
  EtcdCluster: serversStatusSchema,
  Cluster: serversStatusSchema,
  HostedCluster: hostedStatusSchema,
  ClusterPlugin: pluginStatusSchema,
  MultiClusterPlugin: pluginStatusSchema,
  EtcdSnapshot: snapshotStatusSchema,
  EtcdRestore: restoreStatusSchema,
};

/** The controller adds to a status field by field, which needs one to be there. */
const FIRST_STATUS = { observedGeneration: -1 };
const CONDITIONS_BY_TYPE = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] };

/** A resource's reference is a secretRef, and names no namespace. */
function asSecretReference({ description, properties }: Schema, path: string): Schema {
  const { properties: { name, key } = {}, ...secretRef } = properties!.secretRef!;
  const narrowed = { ...secretRef, properties: { name: name!, key: key! } };
  return {
    type: 'object',
    description,
    required: ['secretRef'],
    properties: { secretRef: structural(narrowed, path) },
  };
}

/** The API server takes one pattern for a field. The controller checks the others, and tells of them in the status. */
function structural(schema: Schema, path: string): Schema {
  if (schema.properties?.secretRef) return asSecretReference(schema, path);
  // The one union is an amount, such as 2 or 250m.
  if (schema.anyOf) return { 'x-kubernetes-int-or-string': true };
  const { allOf, properties, additionalProperties, items, pattern, minimum, maximum, ...rest } = schema;
  const fields = Object.entries(properties ?? {}).filter(([name]) => !(`${path}.${name}` in FILE_ONLY_FIELDS));
  const isBound = (limit = Infinity): boolean => Math.abs(limit) < Number.MAX_SAFE_INTEGER;
  return {
    ...rest,
    description: rest.description?.replace(
      /(on the worker), relative to this (file|one)/,
      "$1, in the namespace's own",
    ),
    pattern: rest.format === 'date-time' ? undefined : (pattern ?? allOf?.[0]?.pattern),
    minimum: isBound(minimum) ? minimum : undefined,
    maximum: isBound(maximum) ? maximum : undefined,
    items: items && structural(items, path),
    properties:
      properties && Object.fromEntries(fields.map(([name, field]) => [name, structural(field, `${path}.${name}`)])),
    additionalProperties:
      typeof additionalProperties === 'object' && !properties ? structural(additionalProperties, path) : undefined,
  };
}

function schemaOf(schema: z.ZodType, path: string): Schema {
  return structural(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }) as Schema, path);
}

function fieldAt(root: Schema, path: string): Schema {
  const field = path.split('.').reduce<Schema | undefined>((parent, name) => parent?.properties?.[name], root);
  if (field === undefined) throw new Error(`A CRD has no field ${path}`);
  return field;
}

export function rootSchemaOf(kind: ResourceKind): Schema {
  const { shape } = WRITTEN[kind];
  const status = STATUSES[kind];
  const root: Schema = {
    type: 'object',
    description: shape.kind.description,
    required: ['spec'],
    ...(status &&
      validations({
        [`metadata.name must have at most ${LONGEST_NAME} characters`]: `self.metadata.name.size() <= ${LONGEST_NAME}`,
      })),
    properties: {
      apiVersion: { type: 'string', description: shape.apiVersion.description },
      kind: { type: 'string', description: shape.kind.description },
      metadata: { type: 'object' },
      spec: schemaOf(shape.spec, 'spec'),
      ...(status && { status: { ...schemaOf(status, 'status'), description: 'How it stands.' } }),
    },
  };
  const ofStatus = status && { status: { default: FIRST_STATUS }, 'status.conditions': CONDITIONS_BY_TYPE };
  for (const [path, added] of Object.entries({ ...CRD_RULES[kind].fields, ...ofStatus }))
    Object.assign(fieldAt(root, path), added);
  return root;
}

function columnsOf(kind: ResourceKind, root: Schema): object[] {
  const all = { ...CRD_RULES[kind].columns, Age: '.metadata.creationTimestamp' };
  return Object.entries(all).map(([heading, jsonPath]) => {
    const field = /^\.metadata|\[/.test(jsonPath) ? { type: 'string' } : fieldAt(root, jsonPath.slice(1));
    const type = heading === 'Age' || field.format === 'date-time' ? 'date' : field.type;
    return { name: heading.replace('|', ''), type, jsonPath, priority: heading.startsWith('|') ? 1 : undefined };
  });
}

function definitionOf(kind: ResourceKind): object {
  const { shortName, replicasPath } = CRD_RULES[kind];
  const schema = rootSchemaOf(kind);
  const scale = replicasPath && { specReplicasPath: replicasPath, statusReplicasPath: '.status.replicas' };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${PLURALS[kind]}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: {
        kind,
        plural: PLURALS[kind],
        singular: kind.toLowerCase(),
        shortNames: [shortName],
        categories: ['refloat'],
      },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: STATUSES[kind] && { status: {}, scale },
          additionalPrinterColumns: columnsOf(kind, schema),
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}

export function definitions(): object[] {
  return RESOURCE_KINDS.map(definitionOf);
}

/** As YAML 1.1, which kubectl reads, and in which True must be quoted. */
export function definitionsAsYaml(): string {
  const options = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;
  return definitions()
    .map((definition) => stringify(definition, options))
    .join('---\n');
}
