import { quoted } from '../../../model/documents/suggest.js';
import { refuseIfAny, type Finding } from '../../../model/errors.js';
import type { Host } from '../../../model/resources.js';
import { listOf } from '../../../model/units.js';
import { readHostFiles } from '../../etcd/certificates.js';
import { DEFAULT_PREFIX } from '../../snapshots/kubernetes-keys.js';
import { sampleStored, type StoredSample } from '../../snapshots/stored-samples.js';
import { plainSnapshot } from '../../snapshots/unpack.js';
import type { SshPool } from '../../ssh/pool.js';
import { scratchFolder } from '../scratch.js';
import { judge, parseRules, type Rules } from './configuration.js';

export interface EncryptionRequest {
  operation: string;
  snapshot: { name: string; path: string; etcdPrefix?: string };
  /** Each API server, with the path of its EncryptionConfiguration if it has one. */
  servers: { host: Host; file?: string }[];
}

/** An API server's EncryptionConfiguration. Its text is secret. */
export interface HostConfiguration {
  host: string;
  file?: string;
  text?: string;
}

function explain(
  { host, file }: HostConfiguration,
  subject: string,
  { sealed }: StoredSample,
  differs: boolean,
): Finding {
  if (!sealed) {
    return {
      code: 'ENCRYPTION_IDENTITY_MISSING',
      host,
      message: `${subject} unencrypted, and ${file} has no identity provider for them.`,
      remedy: 'Add `- identity: {}` as the last of their providers, on every server, and restore again.',
    };
  }
  const { provider, version, keyName } = sealed;
  const key = `${provider === 'kms' ? `KMS ${version} provider` : `${provider} key`} ${quoted(keyName)}`;
  const lack = differs ? `the key of that name in ${file} is another key` : `${file} does not list it for them`;
  const add = differs
    ? `Add the key of that time under the same name, in another ${provider} provider ahead of the present ones`
    : 'Add it after their present providers';
  return {
    code: 'ENCRYPTION_KEY_MISSING',
    host,
    message: `${subject} encrypted with the ${key}, and ${file ? lack : 'the API server has no --encryption-provider-config'}.`,
    remedy: `${file ? add : 'Give it the EncryptionConfiguration of that time'}, on every server, or choose another snapshot.`,
  };
}

/** A finding for each key that a server needs for the snapshot's data, and lacks. None holds anything secret. */
export function checkReadable(name: string, samples: StoredSample[], configuration: HostConfiguration): Finding[] {
  const { host, file, text = '' } = configuration;
  const rules: Rules | undefined = file === undefined ? new Map() : parseRules(text);
  if (rules === undefined) {
    return [
      {
        code: 'ENCRYPTION_CONFIG_UNREADABLE',
        host,
        message: `${file} ${text === '' ? 'is missing, empty or unreadable' : 'is not a valid EncryptionConfiguration'}.`,
        remedy: 'The API server cannot start without it. Put it back, or copy it from another server.',
      },
    ];
  }

  const faults = new Map<string, { sample: StoredSample; differs: boolean; resources: string[] }>();
  for (const sample of samples) {
    const verdict = judge(rules, sample);
    if (verdict === 'reads') continue;
    const id = JSON.stringify([verdict, sample.sealed]);
    const fault = faults.get(id) ?? { sample, differs: verdict === 'differs', resources: [] };
    fault.resources.push(sample.group ? `${sample.resource}.${sample.group}` : sample.resource);
    faults.set(id, fault);
  }
  return [...faults.values()].map(({ sample, differs, resources }) =>
    explain(configuration, `${name} holds ${listOf(resources.sort())}`, sample, differs),
  );
}

/** Refuses a snapshot with data that some API server could not read. */
export async function checkEncryption(
  pool: SshPool,
  { operation, snapshot, servers }: EncryptionRequest,
  signal?: AbortSignal,
): Promise<void> {
  const configurations = await Promise.all(
    servers.map(async ({ host, file }): Promise<HostConfiguration> => {
      const [text] = (await readHostFiles(pool.shell(host), file === undefined ? [] : [file])).values();
      return { host: host.metadata.name, file, text };
    }),
  );
  const plainPath = await plainSnapshot(snapshot.path, await scratchFolder(operation), { signal });
  const samples = await sampleStored(plainPath, snapshot.etcdPrefix ?? DEFAULT_PREFIX, signal);
  refuseIfAny(configurations.flatMap((configuration) => checkReadable(snapshot.name, samples, configuration)));
}
