import type { TLSConfig } from '@temporalio/client';
import { RefloatError, sentenceOf } from '../../model/errors.js';
import { useEmbeddedServer } from './embedded.js';
import { lastServer } from './server.js';
import { DEFAULT_NAMESPACE, LOOPBACK } from './settings.js';

/** The Temporal service that a command works with. */
export interface Service {
  namespace: string;
  connection: { address: string; tls?: TLSConfig | boolean | null; apiKey?: string; metadata?: Record<string, string> };
  /** Only the embedded server has one that Refloat knows of. */
  uiUrl?: string;
  isEmbedded: boolean;
}

export function usesEmbedded({ local }: { local?: boolean }): boolean {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = process.env;
  if (local || !address) return true;
  // Exported for the `temporal` CLI, it names the embedded server, which must then be kept running as usual.
  return address === `${LOOPBACK}:${lastServer()?.ports.grpc}` && (!namespace || namespace === DEFAULT_NAMESPACE);
}

async function outsideService(): Promise<Service> {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    const overrideEnvVars = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value));
    const { namespace = DEFAULT_NAMESPACE, connectionOptions } = loadClientConnectConfig({
      overrideEnvVars: overrideEnvVars as Record<string, string>,
    });
    return { namespace, connection: connectionOptions as Service['connection'], isEmbedded: false };
  } catch (error) {
    throw new RefloatError({
      code: 'TEMPORAL_SETTINGS_INVALID',
      message: `The settings for Temporal cannot be read: ${sentenceOf(error)}`,
      remedy: 'Correct the TEMPORAL_ variables, or add --local to use the embedded server.',
    });
  }
}

export async function findService(flags: { local?: boolean }, tell: (line: string) => void): Promise<Service> {
  if (!usesEmbedded(flags)) return outsideService();
  const ports = await useEmbeddedServer(tell);
  return {
    namespace: DEFAULT_NAMESPACE,
    connection: { address: `${LOOPBACK}:${ports.grpc}` },
    uiUrl: `http://${LOOPBACK}:${ports.ui}`,
    isEmbedded: true,
  };
}
