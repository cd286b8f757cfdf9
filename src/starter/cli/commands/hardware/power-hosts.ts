import { hostsIn } from '../../../../model/documents/selection.js';
import { quoted, suggestOneOf } from '../../../../model/documents/suggest.js';
import { findingsOf, refuseIfAny, type Finding } from '../../../../model/errors.js';
import type { Document, Host } from '../../../../model/resources.js';
import { inParallel } from '../../../../activities/store/in-parallel.js';

export interface Asked<T> {
  host: string;
  answer?: T;
  findings: Finding[];
}

export function hostsNamed(names: string[], documents: Document[]): Host[] {
  const byName = new Map(hostsIn(documents).map((host) => [host.metadata.name, host]));
  refuseIfAny(
    names
      .filter((name) => !byName.has(name))
      .map((name) => ({
        code: 'HOST_UNKNOWN',
        message: `The file has no Host named ${quoted(name)}.`,
        remedy: suggestOneOf(name, [...byName.keys()]),
      })),
  );
  return [...new Set(names)].map((name) => byName.get(name)!);
}

/** One BMC that fails does not keep the others from being asked. */
export function askEach<T>(hosts: Host[], ask: (host: Host) => Promise<T>): Promise<Asked<T>[]> {
  return inParallel(hosts, (one): Promise<Asked<T>> => {
    const host = one.metadata.name;
    return ask(one).then(
      (answer) => ({ host, answer, findings: [] }),
      (error: unknown) => ({ host, findings: findingsOf(error, host) }),
    );
  });
}
