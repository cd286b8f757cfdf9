import { RefloatError } from '../../model/errors.js';
import { checkInstalledCrds, PUBLISHED_PATH, type Published } from '../../model/management/installed-crds.js';
import { ignoring, type ManagementApi } from '../management-api/api.js';
import { persist } from '../patience.js';

/** The API server publishes a CRD's schema a moment after it has taken it. */
const PUBLISH_MS = 5000;

export function requireCurrentCrds(api: Pick<ManagementApi, 'send'>, patienceMs = PUBLISH_MS): Promise<void> {
  return persist(async () => {
    const fault = checkInstalledCrds(await api.send<Published>('GET', PUBLISHED_PATH).catch(ignoring(404)));
    if (fault) throw new RefloatError(fault, { transient: true });
  }, patienceMs);
}
