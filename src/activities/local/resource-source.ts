import type { Confinement } from '../../model/management/confinement.js';

/** Where a command reads its documents, when not from a file. */
export interface ResourceSource extends Confinement {
  context?: string;
  namespace?: string;
}

// In the environment, because a detached runner inherits that.
const SOURCE_VARIABLE = 'REFLOAT_RESOURCE_SOURCE';

export function readResourcesFrom(source: ResourceSource): void {
  process.env[SOURCE_VARIABLE] = JSON.stringify(source);
}

export function resourceSource(): ResourceSource | undefined {
  const text = process.env[SOURCE_VARIABLE];
  return text ? (JSON.parse(text) as ResourceSource) : undefined;
}
