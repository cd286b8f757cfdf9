import { join, quote } from 'shlex';
import type { HostSecrets, Role, ServerToken } from '../distribution.js';
import { readFiles, type Probe } from '../host/probe.js';
import { isKnown } from '../host/values.js';
import { lastOf, requireInstall, type Install, type Options, type Product } from './install.js';

export const privateFolder = (stateDir: string): string => `${stateDir}/private`;

/** Within the server's folder, so that certificates are set aside by a rename. */
export const filesFolder = (rancherDir: string, operation: string): string =>
  `${rancherDir}/server/refloat/${operation}`;

/** A command over SSH sees neither the unit's variables nor its flags. */
function launchScript({ name: product }: Product, { variables, command }: Install): string {
  const exports = [...variables]
    .filter(([name, value]) => isKnown(value) && name !== 'CREDENTIALS_DIRECTORY')
    .map(([name, value]) => `export ${quote(`${name}=${value}`)}`);
  // A reset on a host that has lost its token file wants this variable, even when it is given --token-file.
  const token = `export ${product.toUpperCase()}_TOKEN="$(cat "\${0%/*}/token")"`;
  // The program refuses two spellings of one flag, and --server is added to these.
  const words = command.map((word) => word.replace(/^--?s(?==|$)/, '--server'));
  return [...exports, token, `exec ${join(words)} "$@"`, ''].join('\n');
}

async function read(product: Product, probe: Probe, role: Role, setAsideBy?: string): Promise<HostSecrets> {
  const install = await requireInstall(product, probe, role);
  const tokenIn = async (file: string): Promise<string | undefined> =>
    (await readFiles(probe, [file])).flat()[0]?.text?.trim() || undefined;
  const tokenOf = async (options: Options): Promise<string | undefined> => {
    const file = lastOf(options, 'token-file');
    return file === undefined ? lastOf(options, 'token') : tokenIn(file);
  };
  return {
    ownToken: await tokenOf(install.ownOptions),
    configuredToken: await tokenOf(install.options),
    storedToken: await tokenIn(`${install.dataDir}/server/token`),
    agentToken: await tokenIn(`${install.dataDir}/server/agent-token`),
    setAsideToken: setAsideBy && (await tokenIn(`${filesFolder(install.dataDir, setAsideBy)}/old/token`)),
    launchScript: launchScript(product, install),
  };
}

export function serverToken(product: Product): ServerToken {
  return {
    read: (...args) => read(product, ...args),
    paths: (stateDir) => {
      const folder = privateFolder(stateDir);
      return { launchScript: `${folder}/launch.sh`, token: `${folder}/token`, keep: `${folder}/keep-token` };
    },
    keptIn: ({ kubernetes }) => kubernetes?.settings.variables.TOKEN_DROP_IN ?? '',
  };
}
