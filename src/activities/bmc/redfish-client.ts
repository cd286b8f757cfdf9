import { z } from 'zod';
import type { RefloatError } from '../../model/errors.js';
import { type Bmc, busy, failed, loginRefused } from './controller.js';
import { type Answer, type Call, exchange } from './https.js';

const ROOT = '/redfish/v1/';
const MOST_REDIRECTS = 3;

export const link = z.object({ '@odata.id': z.string() }).transform((value) => value['@odata.id']);

const serviceRoot = z.object({ Systems: link, Links: z.object({ Sessions: link.optional() }).optional() });
const errorBody = z.object({
  error: z.object({
    message: z.string().optional(),
    '@Message.ExtendedInfo': z.array(z.object({ Message: z.string().optional() })).optional(),
  }),
});

function parse<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Logs in with basic authentication, which leaves nothing behind, and opens a session only where that is refused. */
export class RedfishClient {
  private session?: { token: string; location?: string };
  private sessions?: string;

  constructor(
    private readonly bmc: Bmc,
    private readonly signal?: AbortSignal,
  ) {}

  /** The link to the collection of systems. */
  async open(): Promise<string> {
    // The root needs no login, and a service that takes only sessions may refuse one that is offered.
    const answer = await this.follow('GET', ROOT, { signal: this.signal });
    const { Systems, Links } = parse(serviceRoot, answer.text) ?? (await this.get(ROOT, serviceRoot));
    this.sessions = Links?.Sessions;
    return Systems;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const resource = parse(schema, (await this.call('GET', path)).text);
    if (resource !== undefined) return resource;
    throw failed(this.bmc, `gave an answer for ${path} that is not Redfish`, 'Check bmc.url.');
  }

  async post(path: string, body: object): Promise<void> {
    await this.call('POST', path, body);
  }

  /** Runs after a cancellation too: a BMC has few sessions to give. One that cannot be closed idles out. */
  async close(): Promise<void> {
    const location = this.session?.location;
    if (location !== undefined) await this.follow('DELETE', location, { headers: this.login() }).catch(() => undefined);
    this.session = undefined;
  }

  private login(): Record<string, string> {
    if (this.session) return { 'X-Auth-Token': this.session.token };
    return {
      Authorization: `Basic ${Buffer.from(`${this.bmc.username ?? ''}:${this.bmc.password}`).toString('base64')}`,
    };
  }

  private async call(method: Call['method'], path: string, body?: object): Promise<Answer> {
    const answer = await this.follow(method, path, { headers: this.login(), body, signal: this.signal });
    if (answer.status === 401 && !this.session && this.sessions !== undefined) {
      await this.openSession(this.sessions);
      return this.call(method, path, body);
    }
    if (answer.status >= 300) throw this.refusal(answer, `${method} ${path}`);
    return answer;
  }

  /** Cannot be cancelled, or the BMC might open a session whose address is never learnt. */
  private async openSession(path: string): Promise<void> {
    const body = { UserName: this.bmc.username ?? '', Password: this.bmc.password };
    const answer = await this.follow('POST', path, { body });
    const token = answer.headers['x-auth-token'];
    if (answer.status >= 300 || typeof token !== 'string') throw this.refusal(answer, 'a login');
    const location = answer.headers.location ?? parse(link, answer.text);
    // Behind address translation the BMC's own name for itself is not ours.
    this.session = { token, location: location?.replace(/^https?:\/\/[^/]+/, '') };
  }

  private async follow(method: Call['method'], path: string, rest: Partial<Call>, redirects = 0): Promise<Answer> {
    const url = URL.canParse(path, this.bmc.url) ? new URL(path, this.bmc.url) : undefined;
    if (url?.origin !== new URL(this.bmc.url).origin) {
      throw failed(this.bmc, `points to ${path}, where its password is not sent`, "Give the BMC's own URL as bmc.url.");
    }
    const answer = await exchange(this.bmc, { ...rest, method, url });
    const { location } = answer.headers;
    const isMoved = [307, 308, ...(method === 'GET' ? [301, 302] : [])].includes(answer.status);
    if (!isMoved || location === undefined || redirects === MOST_REDIRECTS) return answer;
    return this.follow(method, location, rest, redirects + 1);
  }

  private refusal({ status, text }: Answer, what: string): RefloatError {
    const error = parse(errorBody, text)?.error;
    const said = error?.['@Message.ExtendedInfo']?.[0]?.Message ?? error?.message;
    // Standard messages quote the value that they reject.
    const safe = this.bmc.password === '' ? said : said?.replaceAll(this.bmc.password, '***');
    const reason = `HTTP ${status}${safe ? ` (${safe.slice(0, 300).replace(/\.$/, '')})` : ''}`;
    if (status === 401 || status === 403) return loginRefused(this.bmc, reason);
    if (status === 503) return busy(this.bmc, `it answered ${what} with ${reason}`);
    return failed(this.bmc, `answered ${what} with ${reason}`);
  }
}
