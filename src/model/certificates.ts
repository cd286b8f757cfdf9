export interface Validity {
  file: string;
  notBefore: string;
  notAfter: string;
}
