import { join, resolve } from 'node:path';
import { Document as YamlDocument, isCollection, visit } from 'yaml';
import { savePasswords } from '../../../../activities/hardware-list/passwords.js';
import { readTable } from '../../../../activities/hardware-list/table.js';
import { LIMITS } from '../../../../model/documents/limits.js';
import { type Finding, refuseIfAny } from '../../../../model/errors.js';
import { hostOf, type ImportSettings } from '../../../../model/hardware/list/hosts.js';
import { readMachines } from '../../../../model/hardware/list/machines.js';
import type { Host, Reference } from '../../../../model/resources.js';
import { account, port } from '../../../../model/spec/fields.js';
import { countOf } from '../../../../model/units.js';
import type { CommonFlags } from '../../flags/common.js';
import { emit, note } from '../../output.js';
import { renderFindings } from '../../views/findings.js';

export interface ImportFlags extends CommonFlags {
  passwords: string;
  force?: boolean;
  bmc: ImportSettings['protocol'];
  bmcCa?: string;
  bmcInsecure?: boolean;
  sshUser?: string;
  sshPort?: number;
  sshKey?: string;
  knownHosts?: string;
}

const ON_ONE_LINE = ['labels', 'nameservers', 'password', 'ca', 'privateKey', 'knownHosts'];

/** Absolute, since nothing says in which folder the documents will be kept. */
const fileAt = (path?: string): Reference | undefined => (path === undefined ? undefined : { file: resolve(path) });

function settingsOf(flags: ImportFlags): ImportSettings {
  const { sshUser: user, sshPort, sshKey, knownHosts } = flags;
  return {
    protocol: flags.bmc,
    trust: { ca: fileAt(flags.bmcCa), insecure: flags.bmcInsecure },
    ssh: { user, port: sshPort, privateKey: fileAt(sshKey), knownHosts: fileAt(knownHosts) },
    passwordFileOf: (hostname) => join(resolve(flags.passwords), hostname),
  };
}

function flagProblems({ sshUser, sshPort, bmcCa, bmcInsecure }: ImportFlags, hosts: Host[]): Finding[] {
  const usesRedfish = hosts.some(({ spec }) => spec.bmc?.url.startsWith('https:'));
  const problems: (false | [string, string])[] = [
    !account.optional().safeParse(sshUser).success && ['--ssh-user is not a user name.', 'Correct it.'],
    !port.optional().safeParse(sshPort).success && ['--ssh-port is not a port.', 'Give a number from 1 to 65535.'],
    (bmcCa !== undefined || bmcInsecure === true) &&
      !usesRedfish && ['--bmc-ca and --bmc-insecure are for Redfish, which no BMC here uses.', 'Add --bmc redfish.'],
  ];
  return problems.filter((one) => one !== false).map(([message, remedy]) => ({ code: 'USAGE', message, remedy }));
}

function render(host: Host): string {
  // YAML 1.1 is the stricter about quotes, so `no`, `010` and a MAC of digits are text to every reader.
  const yaml = new YamlDocument(host, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(yaml, {
    Pair(_, { key, value }) {
      if (isCollection(value) && ON_ONE_LINE.includes(String(key))) value.flow = true;
    },
  });
  return `---\n${yaml.toString({ lineWidth: 0 })}`;
}

export async function importList(file: string, flags: ImportFlags): Promise<void> {
  const { machines, errors, warnings } = readMachines(file, await readTable(file));
  if (machines.length > LIMITS.hosts) {
    const message = `${file} has ${machines.length} machines, and one file of documents takes ${LIMITS.hosts} Hosts.`;
    warnings.push({ code: 'DOCUMENTS_TOO_LARGE', message, remedy: 'Give each cluster a file of its own.' });
  }
  for (const warning of warnings) note(`Warning: ${renderFindings([warning])}`);
  refuseIfAny(errors);
  const settings = settingsOf(flags);
  const documents = machines.map((machine) => hostOf(machine, settings));
  refuseIfAny(flagProblems(flags, documents));

  const folder = resolve(flags.passwords);
  const passwords = machines.flatMap(({ hostname, bmc_password }): [string, string][] =>
    bmc_password === undefined ? [] : [[hostname, bmc_password]],
  );
  savePasswords(folder, passwords, flags.force ?? false);

  const text = flags.output === 'json' ? '' : documents.map(render).join('');
  emit(flags, { version: 1, outcome: 'done', code: 'OK', documents, warnings }, text);
  note(
    `Imported ${countOf(documents.length, 'host')}.${passwords.length > 0 ? ` The BMC passwords are in ${folder}.` : ''}`,
  );
}
