import type { Certificate } from '../model/certificates/inventory.js';
import type { Instruction } from '../model/instruction.js';
import type { KubernetesSettings, Layout } from '../model/kubernetes.js';
import type { Server } from '../model/survey.js';
import type { Probe } from './host/probe.js';

/** Where certificates may be. Of several places that match a file, the first counts. */
export interface Place {
  /** A path, or a shell pattern. */
  pattern: string;
  /** By default a leaf or an authority, whichever the file holds. */
  kind?: Certificate['kind'];
  isKubeconfig?: boolean;
  required?: boolean;
  /** Whether a leaf there is renewed; or, if that depends on its issuer, what the issuer must match. */
  renewable?: boolean | RegExp;
  /** An authority there signs what is renewed. */
  signs?: boolean;
}

export interface Places {
  places: Place[];
  /** The program that renews them. */
  program?: string;
  /** The authorities' keys that it needs. */
  keys?: string[];
  /** What the API server presents. */
  apiCertificate?: string;
}

export interface RenewOptions {
  operation: string;
  layout: Layout;
  program: string;
  /** The API may be asked for the cluster's own settings. */
  clusterServes: boolean;
  /** The kubelet's certificates that are to be replaced too. */
  kubelet: Certificate[];
}

/** For a distribution whose kubelets cannot get a new certificate once theirs has expired. */
export interface KubeletCertificates {
  /** Takes the subject as one more argument. It prints a certificate and its key, so it runs outside the journal. */
  issue(server: Server, program: string): Instruction;
  /** Where `install` expects what `issue` printed. */
  uploadPath(stateDir: string): string;
  /** Sets the old files aside, and restarts the worker as `Workers.restart` does. */
  install(stateDir: string, operation: string, due: Certificate[]): Instruction;
}

export interface Certificates {
  programName: string;
  /** `renew` stops the server and only clears the way: the new certificates are made as it starts. */
  issuesAtStart: boolean;
  /** `server` is what was discovered there, and is absent for a worker. */
  locate(probe: Probe, layout: Layout, server?: { kubernetes?: KubernetesSettings }): Promise<Places>;
  /** Sets the old files aside first. */
  renew(server: Server, options: RenewOptions): Instruction;
  putBack(server: Server, operation: string): Instruction;
  /** Ends whatever still runs with the old certificates. */
  stop(server: Server): Instruction[];
  /** Waits for what a ready etcd and API server do not yet show. */
  awaitStarted(server: Server, waitMs: number): Instruction[];
  kubelet?: KubeletCertificates;
}

export const oldCertificatesFolder = (stateDir: string, operation: string): string =>
  `${stateDir}/certificates/${operation}`;
