import { cliEntry, run, startLoopbackLab } from '../lab/index.js';
import { timed } from './trial.js';

const RUNS = 21;

/** How long Node and the CLI's light commands take, in milliseconds. */
export async function measureStartup() {
  const commands = { node: ['-e', '0'], help: [cliEntry(), '--help'], validate: [cliEntry(), 'validate'] };
  const samples = { node: [], help: [], validate: [] };
  const lab = await startLoopbackLab({ etcd: false });
  try {
    for (let round = 0; round < RUNS; round++) {
      for (const [name, args] of Object.entries(commands)) {
        const { seconds } = await timed(() => run(process.execPath, args, { env: lab.env, cwd: lab.dir }));
        samples[name].push(seconds * 1000);
      }
    }
    return samples;
  } finally {
    await lab.down();
  }
}
