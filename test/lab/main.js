// `make lab [KIND=loopback|systemd] [HOSTS=3] [ETCD=3.5] [TLS=1] [AUTH=1]`: a lab to try things in by hand.
import { prepareForHands, untilInterrupted } from './by-hand.js';
import { startLoopbackLab, startSystemdLab } from './index.js';

const { KIND = 'loopback', HOSTS = '3', ETCD = '3.5', TLS, AUTH } = process.env;
const startLab = new Map([
  ['loopback', startLoopbackLab],
  ['systemd', startSystemdLab],
]).get(KIND);

try {
  if (!startLab) throw new Error(`KIND is loopback or systemd, not ${KIND}.`);
  if (!/^[1-9]\d?$/.test(HOSTS)) throw new Error(`HOSTS is a number from 1 to 99, not ${HOSTS}.`);
  const lab = await startLab({ hosts: Number(HOSTS), etcd: ETCD, tls: TLS === '1', auth: AUTH === '1' });
  const interrupted = untilInterrupted();
  console.log(prepareForHands(lab));
  await interrupted;
  await lab.down();
  console.log('\nThe lab is gone.');
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
