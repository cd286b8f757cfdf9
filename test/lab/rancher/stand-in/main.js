// The stand-in for rke2 and k3s, as a host runs it: main.js PATH_OF_BINARY ARGUMENT... See docs/stand-in.md.
import { writeFileSync } from 'node:fs';
import { fatal } from './log.js';
import { args, binary, byProduct, P, VERSION } from './product.js';

const COMMANDS = {
  server: async () => (await import('./server.js')).runServer(),
  agent: async () => (await import('./agent.js')).runAgent(),
  'etcd-snapshot': async () => (await import('./commands.js')).etcdSnapshot(),
  certificate: async () => (await import('./commands.js')).rotateCertificates(),
  token: async () => (await import('./commands.js')).rotateToken(),
};

process.on('uncaughtException', fatal);
const [command] = args;
if (command === '--version' || command === '-v') {
  console.log(`${P} version ${VERSION} (${'0'.repeat(byProduct({ rke2: 40, k3s: 8 }))})\ngo version go1.24.5`);
} else if (Object.hasOwn(COMMANDS, command)) {
  // Upstream hides its arguments from ps, since they may hold the token.
  process.title = `${binary} ${command}`;
  writeFileSync('/proc/self/comm', byProduct({ rke2: 'rke2', k3s: `k3s-${command}` }));
  await COMMANDS[command]().catch(fatal);
} else {
  console.error(`No help topic for '${command}'`);
  process.exit(3);
}
