import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolvePassword } from '../../src/activities/local/references.js';
import { scratchDir } from '../lab/index.js';

const PASSWORD = 'grüne Äpfel ';

describe('a password in a file', () => {
  const file = join(scratchDir(), 'password');
  const SAVED = {
    'with no line end': Buffer.from(PASSWORD),
    'with a byte-order mark and CRLF': Buffer.from(`\uFEFF${PASSWORD}\r\n`),
    'by PowerShell, in UTF-16': Buffer.from(`\uFEFF${PASSWORD}\r\n`, 'utf16le'),
    'in big-endian UTF-16': Buffer.from(`\uFEFF${PASSWORD}\n`, 'utf16le').swap16(),
  };

  for (const [how, bytes] of Object.entries(SAVED)) {
    it(`reads the same when saved ${how}`, async () => {
      writeFileSync(file, bytes);
      assert.equal(await resolvePassword({ file }, 'bmc.password'), PASSWORD);
    });
  }
});
