// `make lab`: a lab to try things in by hand. docs/lab.md lists its settings.
import { prepareForHands, untilInterrupted } from './by-hand.js';
import { startKubeadmLab, startLoopbackLab, startSystemdLab } from './index.js';

const { KIND = 'loopback', ETCD = '3.5', TLS, AUTH, ENCRYPTION } = process.env;

function count(name, { usually, atLeast }) {
  const text = process.env[name] ?? `${usually}`;
  if (!/^\d\d?$/.test(text) || Number(text) < atLeast)
    throw new Error(`${name} is a number from ${atLeast} to 99, not ${text}.`);
  return Number(text);
}

const etcdOptions = () => ({
  hosts: count('HOSTS', { usually: 3, atLeast: 1 }),
  etcd: ETCD,
  tls: TLS === '1',
  auth: AUTH === '1',
});

const kubeadmOptions = () => ({
  controlPlanes: count('HOSTS', { usually: 1, atLeast: 1 }),
  workers: count('WORKERS', { usually: 0, atLeast: 0 }),
  externalEtcd: count('EXTERNAL_ETCD', { usually: 0, atLeast: 0 }),
  encryption: ENCRYPTION === '1',
});

const startLab = new Map([
  ['loopback', () => startLoopbackLab(etcdOptions())],
  ['systemd', () => startSystemdLab(etcdOptions())],
  ['kubeadm', () => startKubeadmLab(kubeadmOptions())],
]).get(KIND);

try {
  if (!startLab) throw new Error(`KIND is loopback, systemd or kubeadm, not ${KIND}.`);
  const lab = await startLab();
  const interrupted = untilInterrupted();
  console.log(prepareForHands(lab));
  await interrupted;
  await lab.down();
  console.log('\nThe lab is gone.');
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
