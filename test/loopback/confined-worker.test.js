import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { isWorkersOwn } from '../../src/activities/local/own-addresses.js';
import { run, scratchDir } from '../lab/index.js';
import { checkout } from '../lab/tools.js';

/** Confinement is for a process's life, so each call gets its own. Gives the result, or the error's message. */
function whenConfined(module, call) {
  const url = (path) => JSON.stringify(join(checkout, 'dist/activities', path));
  const script = `(await import(${url('local/trust.js')})).confine({});
    console.log(await (await import(${url(module)})).${call}.catch((error) => error.message));`;
  return run(process.execPath, ['--input-type=module', '-e', script], { env: { OWN: 'secret' } });
}

describe('a worker that serves resources', () => {
  it('reads no file and no variable for a document', async () => {
    for (const reference of [{ env: 'OWN' }, { file: join(checkout, 'LICENSE') }]) {
      const said = await whenConfined('local/references.js', `resolveReference(${JSON.stringify(reference)}, 'field')`);
      assert.match(said, /^NOT_ALLOWED_IN_RESOURCE/);
    }
  });

  it('asks nothing of its own address, for a download or for a bucket with no keys', async () => {
    let requests = 0;
    const server = createServer((_, response) => response.end(String(++requests))).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://localhost:${server.address().port}`;
    const storage = JSON.stringify({ store: { s3: { bucket: 'bucket', endpoint: url } } });
    const said = await Promise.all([
      whenConfined('local/download.js', `fetchToFile('${url}/etcd', ${JSON.stringify(join(scratchDir(), 'file'))})`),
      whenConfined('store/open.js', `openStore(${storage}, 'main').entries()`),
    ]).finally(() => server.close());
    assert.match(said.join(), /address of the worker's own[^]*NOT_ALLOWED_IN_RESOURCE/);
    assert.equal(requests, 0);
  });

  it('knows its own addresses, however they are spelt', async () => {
    const hosts = ['127.1', '[::1]', '[::ffff:127.0.0.1]', '0.0.0.0', '10.77.0.11'];
    const answers = await Promise.all(hosts.map((host) => isWorkersOwn(new URL(`http://${host}/`))));
    assert.deepEqual(answers, [true, true, true, true, false]);
  });
});
