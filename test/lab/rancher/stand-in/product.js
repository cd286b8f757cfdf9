import { basename } from 'node:path';

export const [binary, ...args] = process.argv.slice(2);

/** `rke2` or `k3s`. */
export const P = basename(binary);
export const byProduct = (choices) => choices[P];
export const VERSION = byProduct({ rke2: 'v1.33.4+rke2r1', k3s: 'v1.33.4+k3s1' });
export const SUPERVISOR_PORT = byProduct({ rke2: 9345, k3s: 6443 });

/** Where loopback reaches an API server on any node: its own, or a forwarder to the others. */
export const LOCAL_API_PORT = byProduct({ rke2: 6443, k3s: 6444 });

/** The real programs, which the lab mounts beside this folder. */
export const privatePath = (name) => new URL(`../bin/${name}`, import.meta.url).pathname;
