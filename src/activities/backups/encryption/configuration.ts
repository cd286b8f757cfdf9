import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import type { StoredSample } from '../../snapshots/stored-samples.js';
import { CIPHERS, decrypt } from './ciphers.js';

const keyList = z.object({ keys: z.array(z.object({ name: z.string(), secret: z.string() })) }).nullish();
const providerSchema = z.object({
  aescbc: keyList,
  aesgcm: keyList,
  secretbox: keyList,
  kms: z.object({ name: z.string(), apiVersion: z.string().nullish() }).nullish(),
  identity: z.object({}).nullish(),
});
const configurationSchema = z.object({
  resources: z.array(z.object({ resources: z.array(z.string()), providers: z.array(providerSchema) })),
});

type Provider = z.infer<typeof providerSchema>;

/** The providers for each name in an EncryptionConfiguration, as RESOURCE.GROUP. It holds secrets. */
export type Rules = Map<string, Provider[]>;

const IDENTITY_ONLY: Provider[] = [{ identity: {} }];

/** Undefined when it is not an EncryptionConfiguration. The parsers' own messages would quote its keys. */
export function parseRules(text: string): Rules | undefined {
  try {
    // Go takes a lone CR for a line end too.
    const [document] = parseAllDocuments(text.replace(/\r\n?/g, '\n'), {
      merge: true,
      uniqueKeys: false,
      logLevel: 'silent',
    });
    if (!document || document.errors.length > 0) return undefined;
    const rules: Rules = new Map();
    for (const { resources, providers } of configurationSchema.parse(document.toJS()).resources) {
      for (const name of resources.map((resource) => (resource.includes('.') ? resource : `${resource}.`))) {
        rules.set(name, [...(rules.get(name) ?? []), ...providers]);
      }
    }
    return rules;
  } catch {
    return undefined;
  }
}

/** The most specific rule counts. Where the group is not known, it may be any rule that could be meant. */
function providersFor(rules: Rules, { resource, group }: StoredSample): Provider[] {
  const fallback = rules.get('*.*') ?? IDENTITY_ONLY;
  if (group !== undefined) return rules.get(`${resource}.${group}`) ?? rules.get(`*.${group}`) ?? fallback;
  const under = (start: string): Provider[] =>
    [...rules].flatMap(([name, providers]) => (name.startsWith(start) ? providers : []));
  const named = under(`${resource}.`);
  return named.length > 0 ? named : under('*.');
}

function after(value: Buffer, envelope: string): Buffer | undefined {
  const start = Buffer.from(`k8s:enc:${envelope}:`);
  return value.subarray(0, start.length).equals(start) ? value.subarray(start.length) : undefined;
}

/** What each key with the name that the value gives makes of it. */
function attempts(providers: Provider[], { key, value }: Pick<StoredSample, 'key' | 'value'>): { plain?: Buffer }[] {
  return CIPHERS.flatMap((cipher) =>
    providers
      .flatMap((provider) => provider[cipher]?.keys ?? [])
      .flatMap(({ name, secret }) => {
        const sealed = after(value, `${cipher}:v1:${name}`);
        return sealed ? { plain: decrypt(cipher, Buffer.from(secret, 'base64'), sealed, key) } : [];
      }),
  );
}

/** `differs`: a key has the right name, and does not decrypt it. A KMS is taken at its name. */
export function judge(rules: Rules, sample: StoredSample): 'reads' | 'lacks' | 'differs' {
  const providers = providersFor(rules, sample);
  if (!sample.sealed) return providers.some(({ identity }) => identity) ? 'reads' : 'lacks';
  if (providers.some(({ kms }) => kms && after(sample.value, `kms:${kms.apiVersion || 'v1'}:${kms.name}`)))
    return 'reads';

  const tries = attempts(providers, sample);
  return tries.some(({ plain }) => plain) ? 'reads' : tries.length > 0 ? 'differs' : 'lacks';
}

/** Decrypts a value with any key of these configurations, whichever resources it is listed for. */
export function openSealed(configurations: Rules[], key: Buffer, value: Buffer): Buffer | undefined {
  const providers = new Set(configurations.flatMap((rules) => [...rules.values()].flat()));
  return attempts([...providers], { key, value }).find(({ plain }) => plain)?.plain;
}
