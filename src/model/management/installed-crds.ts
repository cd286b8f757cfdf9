// Whether the CRDs that an API server has are fit for this version. It drops any field that they lack, and says nothing.
import type { Finding } from '../errors.js';
import { listOf } from '../units.js';
import { rootSchemaOf, type Schema } from './crds.js';
import { GROUP, INSTALL_CRDS, RESOURCE_KINDS, VERSION } from './names.js';

/** Any account may read it, so a controller that has only Roles needs no right to the CRDs themselves. */
export const PUBLISHED_PATH = `/openapi/v3/apis/${GROUP}/${VERSION}`;

/** What the API server has there. */
export interface Published {
  components?: { schemas?: Record<string, Schema> };
}

const SCHEMA_PREFIX = `${GROUP.split('.').reverse().join('.')}.${VERSION}`;

function lackingIn(
  installed: Schema | boolean | undefined,
  wanted: Schema | boolean | undefined,
  path: string,
): string[] {
  if (typeof wanted !== 'object') return [];
  if (typeof installed !== 'object') return [path];
  return [
    ...Object.entries(wanted.properties ?? {}).flatMap(([name, field]) =>
      lackingIn(installed.properties?.[name], field, `${path}.${name}`),
    ),
    ...lackingIn(installed.items, wanted.items, `${path}[]`),
    ...lackingIn(installed.additionalProperties, wanted.additionalProperties, `${path}.*`),
  ];
}

/** Later CRDs pass, since an upgrade installs them while the old controller may still restart. */
export function checkInstalledCrds({ components }: Published = {}): Finding | undefined {
  const lacking = RESOURCE_KINDS.flatMap((kind) =>
    lackingIn(components?.schemas?.[`${SCHEMA_PREFIX}.${kind}`], rootSchemaOf(kind), kind),
  );
  if (lacking.length === 0) return undefined;
  return {
    code: 'CRDS_OUTDATED',
    message: `The installed CRDs lack ${listOf(lacking)}, which the API server would drop from a resource.`,
    remedy: `Delete any EtcdRestore that has not begun, since it may have lost a field. Then run \`${INSTALL_CRDS}\`, and apply your resources again.`,
  };
}
