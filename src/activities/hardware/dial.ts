import type { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import { findingsOf } from '../../model/errors.js';
import type { Answer, Dial } from '../../model/hardware/facts.js';
import type { Host } from '../../model/resources.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { inParallel } from '../store/in-parallel.js';

/** Longer than a kernel takes to give up on a neighbour. */
const ANSWER_LIMIT_MS = 4000;

export interface DialRequest {
  hosts: Host[];
  dials: Dial[];
}

/** Every API server's certificate has this name. Nothing is sent but the handshake, so nothing needs to be trusted. */
function isKubernetesApi(socket: Duplex): Promise<boolean> {
  return new Promise((resolve) => {
    const tls = connect({ socket, rejectUnauthorized: false }, () =>
      end(/DNS:kubernetes\.default\b/.test(tls.getPeerCertificate().subjectaltname ?? '')),
    );
    const timer = setTimeout(() => end(false), ANSWER_LIMIT_MS);
    function end(isApi: boolean): void {
      clearTimeout(timer);
      tls.destroy();
      resolve(isApi);
    }
    tls.on('error', () => end(false)).on('close', () => end(false));
  });
}

function answerFrom(error: unknown): Answer {
  const { code, message } = findingsOf(error)[0]!;
  if (code !== 'PORT_CLOSED') return { state: 'untested', reason: message.replace(/\.$/, '') };
  const reason = message.replace(/^.*: |\.$/g, '');
  return { state: /refused/i.test(reason) ? 'refused' : 'silent', reason };
}

async function dialFrom(shell: HostShell, { address, port, identify }: Dial): Promise<Answer> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<Answer>((resolve) => {
    timer = setTimeout(resolve, ANSWER_LIMIT_MS, {
      state: 'silent',
      reason: `no answer in ${ANSWER_LIMIT_MS / 1000} s`,
    });
  });
  const answer = shell.dial(address, port).then(async (socket): Promise<Answer> => {
    clearTimeout(timer);
    socket.on('error', () => undefined);
    const isApi = identify && (await isKubernetesApi(socket));
    socket.destroy();
    return { state: isApi ? 'api' : 'open' };
  }, answerFrom);
  return Promise.race([answer, silence]).finally(() => clearTimeout(timer));
}

/** Each call is made by a host's own sshd, so the host needs no program for it. */
export function dialFromHosts(pool: SshPool, { hosts, dials }: DialRequest, signal: AbortSignal): Promise<Answer[]> {
  const shells = new Map(hosts.map((host) => [host.metadata.name, pool.shell(host)]));
  return inParallel(dials, async (dial) => {
    signal.throwIfAborted();
    const shell = shells.get(dial.from)!;
    const answer = await dialFrom(shell, dial);
    if (answer.state !== 'silent' || !answer.reason?.startsWith('no answer')) return answer;
    // The time may have gone on logging in again, or on a busy worker.
    return shell.run(':', { signal }).then(() => dialFrom(shell, dial), answerFrom);
  });
}
