import { execFile } from 'node:child_process';
import { RefloatError } from '../../model/errors.js';
import { type Bmc, busy, type Controller, failed, loginRefused, unreachable } from './controller.js';

/** SHA-256, then the SHA-1 that older controllers have. Left to choose, ipmitool waits long on those. */
const CIPHER_SUITES = [17, 3];
const LONGEST = { username: 16, password: 20 };

/** It comes in the same lines as a refused account or cipher suite. */
const NO_FREE_SESSION = /insufficient resources for (session|role)/i;
const REFUSED =
  /RAKP \d (HMAC is invalid|message indicates an error)|unauthorized name|Insufficient privilege|Set Session Privilege Level/i;
const OTHER_SUITE = /Error in open session response message|Unsupported cipher suite/i;
const SILENT =
  /Get Auth Capabilities error|Address lookup for|no response from RAKP|No (valid )?response|Connect to .* failed/i;

interface Said {
  ok: boolean;
  stdout: string;
  stderr: string;
}

function toolMissing({ host }: Bmc): RefloatError {
  return new RefloatError({
    code: 'IPMITOOL_MISSING',
    host,
    message: 'Its BMC speaks IPMI, and the program ipmitool is not on PATH.',
    remedy: 'Install the package ipmitool where Refloat runs, or give bmc.url as https://HOST for Redfish.',
  });
}

function ipmitool(bmc: Bmc, suite: number, verb: string, signal?: AbortSignal): Promise<Said> {
  const { hostname, port } = new URL(bmc.url);
  // With these ipmitool gives up on a silent BMC after about half the timeout, and says why.
  const patience = ['-N', String(Math.max(1, Math.floor(bmc.timeoutMs / 10_000))), '-R', '2'];
  const args = [
    ...['-I', 'lanplus', '-H', hostname.replace(/^\[|\]$/g, ''), '-p', port || '623', '-C', String(suite)],
    ...['-U', bmc.username ?? '', '-E', '-L', 'OPERATOR', '-v', ...patience, 'chassis', 'power', verb],
  ];
  const env = { PATH: process.env.PATH, LC_ALL: 'C', IPMITOOL_PASSWORD: bmc.password };
  return new Promise((resolve, reject) => {
    execFile(
      'ipmitool',
      args,
      { env, signal, timeout: bmc.timeoutMs, killSignal: 'SIGKILL' },
      (error, stdout, stderr) => {
        if (signal?.aborted) reject(signal.reason as Error);
        else if (error?.code === 'ENOENT' || error?.code === 'EACCES') reject(toolMissing(bmc));
        else if (error?.killed) reject(unreachable(bmc, `nothing came within ${bmc.timeoutMs / 1000} s`));
        else resolve({ ok: error === null, stdout, stderr });
      },
    );
  });
}

function failure(bmc: Bmc, { stderr }: Said): RefloatError {
  const lines = stderr.split('\n').flatMap((line) => line.replace(/^[>\s]+|[.!\s]+$/g, '') || []);
  const lineWith = (pattern: RegExp): string | undefined => lines.find((line) => pattern.test(line));
  const [full, refusal, suite, silence] = [NO_FREE_SESSION, REFUSED, OTHER_SUITE, SILENT].map(lineWith);
  if (full) return busy(bmc, full);
  if (refusal) return loginRefused(bmc, refusal);
  if (suite) return failed(bmc, `opened no session: ${suite}`, 'Set bmc.cipherSuite to one that the BMC allows.');
  return silence ? unreachable(bmc, silence) : failed(bmc, `failed: ${lines.at(-1) ?? 'ipmitool gave no reason'}`);
}

export function ipmiController(bmc: Bmc, signal?: AbortSignal): Controller {
  for (const field of ['username', 'password'] as const) {
    const value = bmc[field] ?? '';
    if (Buffer.byteLength(value) <= LONGEST[field] && !value.includes('\0')) continue;
    throw new RefloatError({
      code: 'BMC_LOGIN_REFUSED',
      host: bmc.host,
      message: `bmc.${field} cannot be sent: IPMI takes text of at most ${LONGEST[field]} bytes.`,
      remedy: 'Correct it, or give bmc.url as https://HOST for Redfish.',
    });
  }
  let suites = bmc.cipherSuite === undefined ? CIPHER_SUITES : [bmc.cipherSuite];

  async function power(verb: string): Promise<string> {
    const [suite, ...others] = suites;
    const said = await ipmitool(bmc, suite!, verb, signal);
    if (said.ok) return said.stdout;
    // No session was opened, so nothing was sent in it.
    const lacksSuite = OTHER_SUITE.test(said.stderr) && !NO_FREE_SESSION.test(said.stderr);
    if (others.length === 0 || !lacksSuite) throw failure(bmc, said);
    suites = others;
    return power(verb);
  }

  return {
    async read() {
      const state = /Chassis Power is (on|off)/.exec(await power('status'))?.[1];
      return state === 'on' || state === 'off' ? state : 'unknown';
    },
    send: async (action) => void (await power(action)),
    close: () => Promise.resolve(),
  };
}
