import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { setAnswer } from '../../src/activities/ssh/answers.js';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { assertFails, assertWorks, collector, forEachTransport } from '../support/ssh.js';

const PASSWORD = `touch /tmp/ran; it's $x`;

const SET_UP = `
  for user in asks outsider strict limited; do
    useradd --create-home --shell /bin/bash $user
    cp -r /home/ops/.ssh /home/$user/ && chown -R $user /home/$user/.ssh
    echo "$user:$password" | chpasswd
  done
  cp -r /home/ops/.ssh /root/
  cat >/etc/sudoers.d/test <<END
Defaults lecture=always, logfile=/var/log/sudo.log
Defaults:strict requiretty
asks ALL=(ALL) ALL
strict ALL=(ALL) NOPASSWD: ALL
limited ALL=(ALL) /usr/bin/true
END
  sed -i '/pam_unix.so/s/$/ nodelay/' /etc/pam.d/common-auth
  echo 'printf noise; printf noise >&2' | tee /home/ops/.bashrc >/home/asks/.bashrc
  # sudo now warns that it cannot resolve the host's name.
  echo '127.0.0.1 localhost' >/etc/hosts
  printf 'PasswordAuthentication no\\nKbdInteractiveAuthentication yes\\n' >/etc/ssh/sshd_config.d/test.conf
  systemctl restart ssh`;

describe('SSH to a Debian host', () => {
  let lab, host;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ hosts: 1, etcd: false });
    [host] = lab.hosts;
    await host.sh(`read -r password <<'END'\n${PASSWORD}\nEND\n${SET_UP}`);
  });
  after(() => lab?.down());

  forEachTransport('with sudo and PAM', (ssh) => {
    const secret = (text) => ({ file: ssh.write(randomBytes(4).toString('hex'), `${text}\n`) });
    const shellOf = (user, settings) =>
      ssh.shell({ ...lab, address: host.address, port: 22, user }, { become: undefined, ...settings });
    const sudoFailures = async () => Number(await host.sh('grep -c incorrect /var/log/sudo.log || true'));

    it('carries identical bytes as root, with passwordless sudo, and with a password that is needed or not', async () => {
      const bytes = Buffer.concat([Buffer.from('first line\n'), randomBytes(3_000_000)]);
      const sudoPassword = secret(PASSWORD);
      const shells = [['root'], ['ops'], ['ops', { sudoPassword }], ['asks', { sudoPassword }]];
      for (const shell of shells.map((login) => shellOf(...login))) {
        assert.deepEqual(await shell.run('id -u'), { code: 0, stdout: '0\n', stderr: '' });
        const stdout = collector();
        await shell.run('cat >/root/upload', { stdin: Readable.from([bytes]) });
        await shell.run('cat /root/upload', { stdout });
        assert.ok((await stdout.bytes()).equals(bytes));
      }
    });

    it("keeps the password and the script out of ps and sudo's log", async () => {
      const shell = shellOf('asks', { sudoPassword: secret(PASSWORD) });
      const { stdout } = await shell.run('ps -eww -o args; cat /var/log/sudo.log; ls /tmp/ran # telltale');
      assert.match(stdout, /COMMAND=/);
      assert.doesNotMatch(stdout, /telltale|\/tmp\/ran/);
    });

    it('stays the login user with become: none', async () => {
      assert.equal((await shellOf('outsider', { become: 'none' }).run('id -un')).stdout, 'outsider\n');
    });

    it('tries a wrong password once, however many calls wait', async () => {
      const [shell, before] = [shellOf('asks', { sudoPassword: secret('mistaken') }), await sudoFailures()];
      await Promise.all([1, 2, 3, 4].map(() => assertFails(shell.run(':'), 'SUDO_PASSWORD_WRONG')));
      assert.ok((await sudoFailures()) <= before + 1);
      await assertFails(shellOf('asks', { sudoPassword: secret('two\nlines') }).run(':'), 'SUDO_PASSWORD_WRONG');
    });

    it('tells apart a missing password, a user whom sudoers does not allow, and requiretty', async () => {
      const sudoPassword = secret(PASSWORD);
      await assertFails(shellOf('asks').run(':'), 'SUDO_PASSWORD_NEEDED');
      await assertFails(shellOf('outsider', { sudoPassword }).run(':'), 'SUDO_NOT_ALLOWED');
      await assertFails(shellOf('limited', { sudoPassword }).run(':'), 'SUDO_NOT_ALLOWED');
      await assertFails(shellOf('strict').run(':'), 'SUDO_NEEDS_TTY');
    });

    it('takes the sudo password that a person types', async () => {
      const shell = shellOf('asks');
      const { missing } = await assertFails(shell.run(':'), 'SUDO_PASSWORD_NEEDED');
      setAnswer(missing.secrets[0], PASSWORD);
      await assertWorks(shell);
    });

    it('needs no sudo for root, and says that it is missing for anyone else', async () => {
      await host.sh('mv /usr/bin/sudo /usr/bin/sudo.gone');
      try {
        await assertWorks(shellOf('root'));
        await assertFails(shellOf('ops').run(':'), 'SUDO_NOT_FOUND');
      } finally {
        await host.sh('mv /usr/bin/sudo.gone /usr/bin/sudo');
      }
    });

    it('answers keyboard-interactive with the password', async () => {
      const shellWith = (text) => shellOf('asks', { become: 'none', privateKey: undefined, password: secret(text) });
      await assertWorks(shellWith(PASSWORD));
      const error = await assertFails(shellWith('mistaken').run(':'), 'SSH_AUTH_FAILED');
      assert.match(error.message, /Tried: keyboard-interactive/);
    });

    it('counts a host that is still booting as unreachable, not as a refused login', async () => {
      await host.sh('echo "System is booting up. Unprivileged users are not permitted to log in yet." >/run/nologin');
      try {
        await assertFails(shellOf('ops').run(':'), 'HOST_UNREACHABLE', { transient: true });
      } finally {
        await host.sh('rm /run/nologin');
      }
    });
  });
});
