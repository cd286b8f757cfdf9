import { answerTo, setAnswer, type Secret } from '../../activities/ssh/answers.js';
import { missingFrom, type KeyOffer, type Missing } from '../../activities/ssh/failures.js';
import { trustHostKey } from '../../activities/ssh/host-keys.js';
import { SshPool } from '../../activities/ssh/pool.js';
import type { Host } from '../../model/resources.js';
import { note } from './output.js';
import { askSecret, confirm, isInteractive } from './prompt.js';

const MAX_TRIES = 3;

/**
 * At a terminal, asks about unknown host keys and for the passphrases and passwords that the hosts need. The answers go
 * into this process's environment, and the hosts come back unchanged. What no answer solves, the operation reports.
 */
export async function prepareSshAccess(hosts: Host[]): Promise<Host[]> {
  if (!isInteractive()) return hosts;
  const pool = new SshPool();
  const probe = (host: Host): Promise<Missing> =>
    pool
      .shell(host)
      .run(':')
      .then(() => ({}), missingFrom);
  try {
    // All at once first, so that unreachable hosts cost one timeout between them.
    const found = await Promise.all(hosts.map(probe));
    const interview = new Interview();
    for (const host of hosts.filter((_, index) => found[index]?.trust ?? found[index]?.secrets?.length)) {
      while (await interview.supply(await probe(host)));
    }
    return hosts;
  } finally {
    await pool.close();
  }
}

class Interview {
  private readonly offersSeen = new Set<string>();
  private readonly tries = new Map<string, number>();
  /** The last answer of each kind for each user, which is tried before asking again. */
  private readonly latest = new Map<string, string>();

  /** Resolves to whether there is something new to try. */
  async supply({ trust, secrets = [] }: Missing): Promise<boolean> {
    if (trust) return this.askToTrust(trust);
    for (const secret of secrets) {
      const answer = await this.nextAnswer(secret);
      setAnswer(secret, answer);
      if (answer !== undefined) return true;
    }
    return false;
  }

  private async askToTrust(offer: KeyOffer): Promise<boolean> {
    const id = `${offer.name} ${offer.fingerprint}`;
    if (offer.file === undefined || this.offersSeen.has(id)) return false;
    this.offersSeen.add(id);
    note(`The host key of ${offer.name} is not known. It is ${offer.type} ${offer.fingerprint}.`);
    const agreed = await confirm(`Trust it, and add it to ${offer.file}?`);
    if (agreed) trustHostKey(offer);
    return agreed;
  }

  private async nextAnswer(secret: Secret): Promise<string | undefined> {
    const id = `${secret.kind} for ${secret.subject}`;
    const group = `${secret.kind} ${secret.user}`;
    const tries = this.tries.get(id) ?? 0;
    const earlier = this.latest.get(group);
    if (tries === 0 && earlier !== undefined && answerTo(secret) === undefined) return earlier;
    if (tries > 0 && answerTo(secret) !== undefined) note('That was not accepted.');

    const answer = tries < MAX_TRIES ? await askSecret(`Enter the ${id}:`) : '';
    this.tries.set(id, answer === '' ? MAX_TRIES : tries + 1);
    if (answer === '') {
      if (tries > 0) this.latest.delete(group);
      return undefined;
    }
    this.latest.set(group, answer);
    return answer;
  }
}
