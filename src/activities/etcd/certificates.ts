import { randomUUID } from 'node:crypto';
import type { Validity } from '../../model/certificates/inventory.js';
import { refuseIfAny, type Finding } from '../../model/errors.js';
import { validityOf } from '../local/pem.js';
import type { HostShell } from '../ssh/shell.js';

const PRINT_FILES = `boundary=$1; shift
for file; do [ -f "$file" ] && cat <"$file" 2>/dev/null; printf '%s' "$boundary"; done`;

/** The text of each file, in one round trip. It is empty for a file that is missing or unreadable. */
export async function readHostFiles(shell: HostShell, files: string[]): Promise<Map<string, string>> {
  if (files.length === 0) return new Map();
  const boundary = randomUUID();
  const { stdout } = await shell.run(PRINT_FILES, { args: [boundary, ...files] });
  const texts = stdout.split(boundary);
  return new Map(files.map((file, index) => [file, texts[index] ?? '']));
}

/** When each of etcd's files is valid. It cannot start without any of them. */
export async function readCertificates(shell: HostShell, files: string[]): Promise<Validity[]> {
  const texts = await readHostFiles(shell, files);
  const findings: Finding[] = [];
  const validities = files.flatMap((file) => {
    const text = texts.get(file) ?? '';
    const validity = validityOf(file, text);
    if (validity) return validity;
    findings.push({
      code: 'CERTIFICATE_UNREADABLE',
      host: shell.host,
      message: `${file} ${text === '' ? 'is missing, empty or unreadable' : 'holds no PEM certificate'}.`,
      remedy: "etcd cannot start without it. Put it back, or correct its path in etcd's settings.",
    });
    return [];
  });
  refuseIfAny(findings);
  return validities;
}
