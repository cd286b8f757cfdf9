/** EKS Anywhere's columns and `failure_domain`, each with the other titles that people give it. */
const TITLES = {
  hostname: [],
  ip_address: ['ip'],
  mac: ['mac_address'],
  netmask: ['subnet_mask'],
  gateway: ['default_gateway'],
  nameservers: ['nameserver', 'dns', 'dns_servers'],
  vlan_id: ['vlan'],
  disk: [],
  labels: [],
  failure_domain: [],
  bmc_ip: ['bmc_ip_address', 'bmc_address', 'bmc_url'],
  bmc_username: ['bmc_user'],
  bmc_password: [],
};

export type Column = keyof typeof TITLES;

export const COLUMNS = Object.keys(TITLES) as Column[];
export const REQUIRED_COLUMNS: Column[] = ['hostname', 'ip_address'];

const fold = (title: string): string => title.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

const BY_TITLE = new Map(
  COLUMNS.flatMap((column) => [column, ...TITLES[column]].map((title) => [fold(title), column])),
);

/** Case, spaces and punctuation count for nothing. */
export const columnTitled = (title: string): Column | undefined => BY_TITLE.get(fold(title));

/** A column's position as a spreadsheet shows it: A to Z, then AA. */
export function columnLetter(index: number): string {
  return (index < 26 ? '' : columnLetter(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

export interface Row {
  /** As a spreadsheet counts, from 1, with titles and blank rows. */
  number: number;
  cells: string[];
}

export interface Table {
  header: Row;
  rows: Row[];
}
