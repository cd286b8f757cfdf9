import { filesFrom, type HostFile, type ProbeRecord } from './probe.js';
import { baseName, folderOf } from './values.js';

export interface UnitFiles {
  /** Its own name, never an alias. */
  name: string;
  masked: boolean;
  /** The unit file, then its drop-ins in the order they apply. */
  files: HostFile[];
}

const templateOf = (unit: string): string => unit.replace(/@.*\.service$/, '@.service');
const stemOf = (unit: string): string => unit.replace(/(@.*)?\.service$/, '');

/** `a-b@c.service` also takes the drop-ins of `a-b@.service` and `a-.service`. */
function dropInOwners(unit: string): string[] {
  const stem = stemOf(unit);
  const prefixes = [...stem.matchAll(/-/g)].map(({ index }) => `${stem.slice(0, index + 1)}.service`);
  return [unit, templateOf(unit), ...prefixes.reverse()];
}

/**
 * The services on a host's disk that may concern etcd, found by systemd's rules. systemd itself is not asked: it
 * knows only what it last loaded, and the next reload or reboot brings in what is on disk.
 */
export class UnitCatalog {
  private readonly folders: string[];
  private readonly files: HostFile[];
  private readonly links: Map<string, string>;
  private readonly names: string[];

  constructor(records: ProbeRecord[]) {
    const ofKind = (wanted: string): ProbeRecord[] => records.filter(({ kind }) => kind === wanted);
    this.folders = ofKind('folder').map(({ name }) => name);
    this.files = filesFrom(records);
    this.links = new Map(ofKind('link').map(({ name, body }) => [name, body]));
    const onDisk = this.files.map(({ path }) => baseName(path.replace(/\.d\/[^/]*$/, '')));
    this.names = [...new Set([...onDisk, ...ofKind('instance').map(({ name }) => name)])].sort();
  }

  /** Every service once, with each template that has no instance enabled or configured. */
  all(): UnitFiles[] {
    const names = [...new Set(this.names.map((name) => this.ownName(name)))];
    const hasInstance = (name: string): boolean => names.some((other) => other !== name && templateOf(other) === name);
    return names.filter((name) => !hasInstance(name)).flatMap((name) => this.find(name) ?? []);
  }

  find(nameOrAlias: string): UnitFiles | undefined {
    const name = this.ownName(nameOrAlias);
    const file = this.unitFile(name);
    return file && { name, masked: file.text === '', files: [file, ...this.dropIns(name)] };
  }

  private unitFile(name: string): HostFile | undefined {
    const paths = [name, templateOf(name)].flatMap((file) => this.folders.map((folder) => `${folder}/${file}`));
    return paths.map((wanted) => this.files.find(({ path }) => path === wanted)).find((file) => file !== undefined);
  }

  private ownName(name: string): string {
    const target = baseName(this.links.get(this.unitFile(name)?.path ?? '') ?? '');
    const isAlias = target.endsWith('.service') && this.unitFile(target) !== undefined;
    return isAlias ? stemOf(target) + name.slice(stemOf(name).length) : name;
  }

  /** They apply in the order of their file names. Of two with one name, the more specific and local one counts. */
  private dropIns(name: string): HostFile[] {
    const aliases = this.names.filter((other) => other !== name && this.ownName(other) === name);
    const folders = [...[name, ...aliases].map(dropInOwners), ['service']].flatMap((owners) =>
      this.folders.flatMap((folder) => owners.map((owner) => `${folder}/${owner}.d`)),
    );
    const found = folders.flatMap((folder) => this.files.filter(({ path }) => folderOf(path) === folder));
    const byName = new Map(found.reverse().map((file) => [baseName(file.path), file]));
    return [...byName.keys()].sort().map((fileName) => byName.get(fileName)!);
  }
}
