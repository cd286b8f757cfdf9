import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { obtain } from '../../../src/starter/cli/commands/snapshot/obtain.js';
import { useResources } from '../../../src/starter/cli/flags/resources.js';
import { scratchDir } from '../../lab/index.js';

describe('a snapshot whose name has a dot', () => {
  const environment = process.env;
  beforeEach(() => (process.env = { ...environment }));
  afterEach(() => (process.env = environment));
  const lookUp = () => obtain(undefined, 'before-1.34', scratchDir(), { file: join(scratchDir(), 'absent.yaml') });

  it('is taken for a file where there are no documents', () => assert.rejects(lookUp(), /SNAPSHOT_MISSING/));

  it("is looked for by a namespace's resources, where those are the documents", () => {
    process.env.KUBECONFIG = join(scratchDir(), 'kubeconfig');
    writeFileSync(process.env.KUBECONFIG, 'apiVersion: v1\nkind: Config\ncontexts: []\n');
    useResources({ context: 'management', namespace: 'clusters' });
    return assert.rejects(lookUp(), /context.*management/);
  });
});
