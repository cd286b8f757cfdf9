import { resolvePassword } from '../local/references.js';
import { scriptText } from '../local/scripts.js';
import { answerTo, type Secret } from './answers.js';
import { connectionLost, lastLines, SshError } from './failures.js';
import type { Channel } from './link.js';
import { EndOfOutput, newMarker, type MarkedReader } from './marked-reader.js';
import { describeLogin, type Access, type Hop } from './route.js';

const OTHER_WAYS = 'log in as root, or set `ssh.become: none` if this user can manage etcd as it is';

/** Takes a new channel past the login's noise and through sudo, to a shell that knows `refloat_run`. */
export async function become(channel: Channel, reader: MarkedReader, { ssh }: Access, hop: Hop): Promise<void> {
  const secret: Secret = { kind: 'sudo password', subject: describeLogin(hop), user: hop.user };
  const password = ssh?.sudoPassword ? await resolvePassword(ssh.sudoPassword, 'ssh.sudoPassword') : answerTo(secret);
  const missing = { secrets: ssh?.sudoPassword ? [] : [secret] };
  // sudo would take only the first line, and a root shell the rest.
  if (password !== undefined && /[\r\n\0]/.test(password)) throw wrongPassword(hop, 'has more than one line', missing);

  const functions = scriptText('activities/ssh/session.sh');
  const marker = newMarker();
  const how = ssh?.become === 'none' ? 'none' : password === undefined ? 'sudo' : 'sudo-with-password';
  let said = '';
  const nextEvent = async (): Promise<string> => {
    said = '';
    try {
      await reader.until(`${marker}:`, (bytes) => (said = (said + bytes.toString()).slice(-4096)));
      return await reader.textUntil(':');
    } catch (error) {
      if (!(error instanceof EndOfOutput)) throw error;
      const code = await channel.exited;
      if (code === undefined || code > 128) throw connectionLost('the session ended as it began');
      return 'exited';
    }
  };

  channel.stream.write(`${functions}\nrefloat_become ${marker} ${how}\n`);
  if ((await nextEvent()) !== 'shell') throw noShell(hop, `${said}\n${channel.stderr()}`);
  let event = await nextEvent();
  if (event === 'password') {
    channel.stream.write(`${password}\n`);
    event = await nextEvent();
  }
  if (event === 'password') throw wrongPassword(hop, 'is wrong', missing);
  if (event === 'no-sudo') throw noSudo(hop);
  if (event !== 'ready') throw sudoRefusal(hop, said, missing);
  channel.stream.write(functions);
}

function noShell(hop: Hop, said: string): SshError {
  return new SshError({
    code: 'SSH_NO_SHELL',
    message: `The login of ${describeLogin(hop)} ends without running \`sh\`.`,
    remedy: 'Use an account that has a working shell, no forced command and a password that has not expired.',
    log: lastLines(said),
  });
}

function noSudo({ user }: Hop): SshError {
  return new SshError({
    code: 'SUDO_NOT_FOUND',
    message: `${user} is not root, and the host has no sudo.`,
    remedy: `Install sudo, ${OTHER_WAYS}.`,
  });
}

function wrongPassword({ user }: Hop, problem: string, missing: SshError['missing']): SshError {
  return new SshError(
    {
      code: 'SUDO_PASSWORD_WRONG',
      message: `The sudo password of ${user} ${problem}.`,
      remedy: 'Correct ssh.sudoPassword.',
    },
    { missing },
  );
}

function sudoRefusal(hop: Hop, said: string, missing: SshError['missing']): SshError {
  const { user } = hop;
  if (/must have a tty/.test(said)) {
    return new SshError({
      code: 'SUDO_NEEDS_TTY',
      message: `sudo is set to \`requiretty\` for ${user}, and a terminal would garble binary data.`,
      remedy: `Add \`Defaults:${user} !requiretty\` to sudoers, or log in as root.`,
    });
  }
  if (/(password|authentication) is required/.test(said)) {
    return new SshError(
      {
        code: 'SUDO_PASSWORD_NEEDED',
        message: `sudo wants a password from ${user}, as it also does from a user who may not use it at all.`,
        remedy: `Set ssh.sudoPassword, run Refloat in a terminal to be asked, give ${user} NOPASSWD in sudoers, or log in as root.`,
      },
      { missing },
    );
  }
  if (/incorrect password attempt/.test(said)) return wrongPassword(hop, 'is wrong', missing);
  return new SshError({
    code: 'SUDO_NOT_ALLOWED',
    message: `sudo does not let ${user} run \`sh\` as root.`,
    remedy: `Allow that in sudoers, ${OTHER_WAYS}.`,
    log: lastLines(said),
  });
}
