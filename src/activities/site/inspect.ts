import { setTimeout as sleep } from 'node:timers/promises';
import { parseUrl } from '../../distributions/host/urls.js';
import { distributionOf } from '../../distributions/index.js';
import { textIn, type Files } from '../../distributions/rebuilding.js';
import { findingsOf, RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { chooseRenames, placesOf } from '../../model/site/addresses.js';
import { pairHosts, unknownPlace, type PairingRequest } from '../../model/site/pairing.js';
import { mentions } from '../../model/site/renames.js';
import type { Relocation, SavedServer } from '../../model/site/site.js';
import type { Manifest } from '../../model/snapshot.js';
import { persist } from '../patience.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { filesOf, furnishings } from './furnish.js';
import { lookAtNewcomer, type NewcomerLook } from './newcomer.js';
import type { Saved } from './saved.js';

const PATIENCE_MS = 5000;
/** A host that is gone does not refuse a connection. It stays silent. */
const KNOCK_MS = 2000;

export interface InspectRequest extends PairingRequest {
  manifest: Manifest;
}

const textsOf = (files: Files): string[] => [...files.keys()].flatMap((path) => textIn(files, path) ?? []);

async function stillAnswers(from: HostShell, { etcd }: SavedServer): Promise<boolean> {
  const url = parseUrl(etcd?.peerUrls[0] ?? '');
  if (url === undefined) return false;
  const knocking = from.dial(url.host, Number(url.port)).then(
    (socket) => Boolean(socket.destroy()),
    () => false,
  );
  return Promise.race([knocking, sleep(KNOCK_MS, false, { ref: false })]);
}

function explainUnreachable(error: unknown, { metadata: { name }, spec }: Host, saved: SavedServer): Finding[] {
  const unmapped = `That is the address that it had. Give the new one with --map ${name}=ADDRESS, or pass --without ${name}.`;
  return findingsOf(error, name).map((finding) =>
    finding.code === 'HOST_UNREACHABLE' && spec.address === saved.address ? { ...finding, remedy: unmapped } : finding,
  );
}

/** Works out how the saved cluster goes onto the documents' hosts, or refuses with every finding. It changes nothing. */
export async function inspectSite(
  pool: SshPool,
  saved: Saved,
  request: InspectRequest,
  signal: AbortSignal,
): Promise<Relocation> {
  const { site, secrets } = saved;
  const { layout } = request.target;
  const { rebuilding } = distributionOf(layout);
  const { servers, workers, others, problems } = pairHosts(site, request);
  refuseIfAny(problems);

  const files = servers.map((pair) => filesOf(saved, layout, pair.saved));
  const places = servers.map((pair, index) => placesOf(pair.saved, textsOf(files[index]!)));
  const everything = [JSON.stringify(site), ...files.flatMap(textsOf)];
  const strangers = Object.keys(others).filter((word) => !everything.some((text) => mentions(text, word)));
  refuseIfAny(strangers.map((word) => unknownPlace(word, site)));

  const looks: NewcomerLook[] = [];
  const findings = await Promise.all(
    servers.map(async ({ host, saved: server }, index) => {
      const paths = [...files[index]!.values()].filter(({ kind }) => kind !== 'folder').map(({ path }) => path);
      const names = [...places[index]!, ...Object.values(others)];
      const asking = {
        host,
        saved: server,
        needs: rebuilding.needs(server),
        clusterId: request.manifest.cluster.id,
        paths,
        names,
      };
      return persist(() => lookAtNewcomer(pool.shell(host), asking), PATIENCE_MS, signal).then(
        (look) => (looks[index] = look).problems,
        (error: unknown) => explainUnreachable(error, host, server),
      );
    }),
  );
  if (findings.flat().length > 0) throw new RefloatError(findings.flat());

  const newcomers = looks.map(({ newcomer }) => newcomer);
  const whereabouts = looks.map(({ newcomer, resolved }, index) => ({
    ...newcomer,
    resolved,
    oldAddress: newcomer.saved.address,
    places: places[index]!,
  }));
  const { renames, ...chosen } = chooseRenames(whereabouts, others);
  refuseIfAny(chosen.problems);

  const witness = pool.shell(servers[0]!.host);
  const [{ authority }, answers] = await Promise.all([
    furnishings(saved, layout, { newcomers, renames }),
    Promise.all(site.servers.map((server) => stillAnswers(witness, server))),
  ]);
  return {
    newcomers,
    formerWorkers: Object.fromEntries(
      workers.map(({ host, former }) => [host.metadata.name, [former.host, former.address]]),
    ),
    renames,
    hasFiles: secrets !== undefined,
    authority,
    endpoint: files.flatMap((one) => rebuilding.endpoint?.(one) ?? []).at(0),
    survivors: site.servers.filter((_, index) => answers[index]).map(({ host }) => host),
    members: site.servers.filter(({ etcd }) => etcd).length,
  };
}
