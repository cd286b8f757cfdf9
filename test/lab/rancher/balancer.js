// Runs on the host that stands for a load balancer: balancer.js SERVER_ADDRESS...
import { forward } from './stand-in/forward.js';

const servers = process.argv.slice(2);
for (const port of [6443, 9345]) forward('0.0.0.0', port, () => servers.map((server) => `${server}:${port}`));
