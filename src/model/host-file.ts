/** A small file as it is, or is to be, on a host. Its content may be secret, so it never enters history. */
export interface PlacedFile {
  path: string;
  /** For a link, its target. A folder has none. */
  content: string | Uint8Array;
  /** Such as 0o600. */
  mode: number;
  /** USER or USER:GROUP. By default, the account that Refloat works as. */
  owner?: string;
  /** By default a file. A folder that exists is left as it is. */
  kind?: 'file' | 'folder' | 'link';
}
