import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { RefloatError } from '../../model/errors.js';
import { type Bmc, busy, failed, loginRefused } from './controller.js';
import { type Answer, type Call, exchange } from './https.js';

const ROOT = '/redfish/v1/';
const MOST_REDIRECTS = 3;
const TASK_POLL_MS = 500;
const TASK_FAILED = ['Exception', 'Killed', 'Cancelled'];

export const link = z.object({ '@odata.id': z.string() }).transform((value) => value['@odata.id']);

const serviceRoot = z.object({ Systems: link, Links: z.object({ Sessions: link.optional() }).optional() });
const errorBody = z.object({
  error: z.object({
    message: z.string().optional(),
    '@Message.ExtendedInfo': z.array(z.object({ Message: z.string().optional() })).optional(),
  }),
});

const task = z.object({
  TaskState: z.string(),
  Messages: z.array(z.object({ Message: z.string().optional() })).optional(),
});

/** Behind address translation the BMC's own name for itself is not ours. */
const pathOf = (location: string | undefined): string | undefined => location?.replace(/^https?:\/\/[^/]+/, '');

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
    private readonly send = exchange,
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

  /** Gives the path of a task's monitor, where the BMC has only begun the work. */
  async post(path: string, body: object): Promise<string | undefined> {
    const { status, headers } = await this.call('POST', path, body);
    return status === 202 ? pathOf(headers.location) : undefined;
  }

  /** Throws if the task fails, or has not ended in time. */
  async awaitTask(monitor: string, what: string, waitMs: number): Promise<void> {
    const deadline = Date.now() + waitMs;
    const isOver = (): Promise<boolean> =>
      this.isTaskOver(monitor, what).catch((error: unknown) => {
        if (error instanceof RefloatError && error.transient) return false;
        throw error;
      });
    while (!(await isOver())) {
      if (Date.now() > deadline) {
        const remedy = `It may still happen: look at the BMC's task ${monitor} before you ask again.`;
        throw failed(this.bmc, `accepted ${what}, but has not finished it in ${waitMs / 1000} s`, remedy);
      }
      await sleep(TASK_POLL_MS, undefined, { signal: this.signal });
    }
  }

  /** Runs after a cancellation too: a BMC has few sessions to give. One that cannot be closed idles out. */
  async close(): Promise<void> {
    const location = this.session?.location;
    if (location !== undefined) await this.follow('DELETE', location, { headers: this.login() }).catch(() => undefined);
    this.session = undefined;
  }

  /** A monitor answers 202, and then as the request itself would have. Some BMCs give the task in its place. */
  private async isTaskOver(monitor: string, what: string): Promise<boolean> {
    const answer = await this.follow('GET', monitor, { headers: this.login(), signal: this.signal });
    // A BMC may forget a task that has ended.
    if (answer.status === 404 || answer.status === 410) return true;
    if (answer.status >= 300) throw this.refusal(answer, what);
    const { TaskState, Messages } = parse(task, answer.text) ?? {};
    if (TaskState === undefined) return answer.status !== 202;
    if (!TASK_FAILED.includes(TaskState)) return TaskState === 'Completed';
    throw failed(
      this.bmc,
      `accepted ${what}, but its task ended as ${TaskState}${this.aside(Messages?.at(-1)?.Message)}`,
    );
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
    this.session = { token, location: pathOf(answer.headers.location ?? parse(link, answer.text)) };
  }

  private async follow(method: Call['method'], path: string, rest: Partial<Call>, redirects = 0): Promise<Answer> {
    const url = URL.canParse(path, this.bmc.url) ? new URL(path, this.bmc.url) : undefined;
    if (url?.origin !== new URL(this.bmc.url).origin) {
      throw failed(this.bmc, `points to ${path}, where its password is not sent`, "Give the BMC's own URL as bmc.url.");
    }
    const answer = await this.send(this.bmc, { ...rest, method, url });
    const { location } = answer.headers;
    // Web servers also send a 302 after they have acted on a POST, and the power must not be cycled twice.
    const isMoved = [301, 307, 308, ...(method === 'POST' ? [] : [302])].includes(answer.status);
    if (!isMoved || location === undefined || redirects === MOST_REDIRECTS) return answer;
    return this.follow(method, location, rest, redirects + 1);
  }

  /** The BMC's own words, in brackets. Standard messages quote the value that they reject. */
  private aside(said: string | undefined): string {
    const safe = this.bmc.password === '' ? said : said?.replaceAll(this.bmc.password, '***');
    return safe ? ` (${safe.slice(0, 300).replace(/\.$/, '')})` : '';
  }

  private refusal({ status, text }: Answer, what: string): RefloatError {
    const error = parse(errorBody, text)?.error;
    const said = error?.['@Message.ExtendedInfo']?.[0]?.Message ?? error?.message;
    const reason = `HTTP ${status}${this.aside(said)}`;
    if (status === 401 || status === 403) return loginRefused(this.bmc, reason);
    if (status === 503) return busy(this.bmc, `it answered ${what} with ${reason}`);
    return failed(this.bmc, `answered ${what} with ${reason}`);
  }
}
