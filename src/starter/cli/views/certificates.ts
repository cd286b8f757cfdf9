import { DEFAULT_NOTICE, type CertificateReport, type Standing } from '../../../model/certificates/inventory.js';
import type { Finding } from '../../../model/errors.js';
import { countOf, formatAge, listOf } from '../../../model/units.js';
import { indent, table } from '../output.js';
import { renderFindings } from './findings.js';
import { paragraphs } from './report.js';

type Entry = CertificateReport['hosts'][number]['certificates'][number] & { host: string };

const WORST_FIRST: Standing[] = ['expired', 'not yet valid', 'expiring', 'valid'];

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

function describeEnd({ secondsLeft }: Entry): string {
  return secondsLeft > 0 ? `in ${formatAge(secondsLeft * 1000)}` : `${formatAge(-secondsLeft * 1000)} ago`;
}

/** A row stands for one file on all the hosts where it stands alike, and shows the earliest end. */
function renderEntries(entries: Entry[]): string {
  const rank = ({ standing }: Entry): number => WORST_FIRST.indexOf(standing);
  const sorted = entries.toSorted((a, b) => rank(a) - rank(b) || a.secondsLeft - b.secondsLeft);
  const rows = groupBy(sorted, ({ standing, file }) => `${standing} ${file}`).map((group) => {
    const [first] = group;
    const hosts = group.map(({ host }) => host).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    return [
      first.standing,
      describeEnd(first),
      first.file + (first.kind === 'authority' ? ' (CA)' : ''),
      listOf(hosts),
    ];
  });
  return rows.length === 0 ? '' : indent(table([['STATE', 'ENDS', 'FILE', 'HOSTS'], ...rows]));
}

/** Workers that fail alike are told once, by the first of them. */
function foldFindings({ hosts, findings }: CertificateReport): Finding[] {
  const workers = new Set(hosts.filter(({ role }) => role === 'worker').map(({ host }) => host));
  const keyOf = ({ host = '', code, message }: Finding): string => (workers.has(host) ? code : `${host} ${message}`);
  return groupBy(findings, keyOf).map((group) => ({
    ...group[0],
    host: listOf([...new Set(group.flatMap(({ host }) => host ?? []))]),
  }));
}

function summarise({ cluster, within, hosts }: CertificateReport, entries: Entry[]): string {
  const unseen = hosts.filter(({ clock }) => clock === undefined).length;
  const counts = WORST_FIRST.flatMap((standing) => {
    const count = entries.filter((entry) => entry.standing === standing).length;
    return count === 0 ? [] : [`${count} ${standing === 'expiring' ? `expiring within ${within}` : standing}`];
  });
  const found = `${countOf(entries.length, 'certificate')} on ${countOf(hosts.length - unseen, 'host')}`;
  const blind = unseen > 0 ? ` ${countOf(unseen, 'host')} could not be looked at.` : '';
  return `${cluster} has ${found}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}.${blind}`;
}

function advise({ within }: CertificateReport, entries: Entry[]): string[] {
  const ending = entries.filter(({ standing }) => standing === 'expired' || standing === 'expiring');
  const others = [...new Set(ending.filter(({ renewable }) => !renewable).map(({ file }) => file))];
  const needsWindow = within !== DEFAULT_NOTICE && ending.some(({ kind }) => kind.startsWith('kubelet'));
  return [
    ...(entries.some(({ standing }) => standing === 'not yet valid') ? ["Check the hosts' clocks."] : []),
    ...(ending.some(({ renewable }) => renewable)
      ? [`Run \`refloat certs renew${needsWindow ? ` --within ${within}` : ''}\`.`]
      : []),
    ...(others.length > 0 ? [`Refloat does not renew ${listOf(others)}. Replace each by the means that made it.`] : []),
  ];
}

export function renderCertificates(report: CertificateReport): string {
  const entries = report.hosts.flatMap(({ host, certificates }) => certificates.map((one) => ({ ...one, host })));
  const advice = advise(report, entries);
  return paragraphs(
    summarise(report, entries),
    renderFindings(foldFindings(report)),
    renderEntries(entries),
    advice.length > 0 && `Next:\n${indent(advice.join('\n'))}`,
  );
}
