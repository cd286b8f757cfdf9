// What a hosted control plane is made of. Everything here is pure: activities do the applying and the waiting.
import type { Problem } from '../model/documents/problem.js';
import type { HostedRecord, Site } from '../model/hosted/record.js';
import type { Kind, KubeObject } from '../model/kube-object.js';
import type { HostedCluster } from '../model/resources.js';

export type Spec = HostedCluster['spec'];

export type Images = Record<'apiServer' | 'controllerManager' | 'scheduler' | 'etcd' | 'kubeProxy' | 'coreDns', string>;

/** What modules learn from their live objects, for those that need them. None of it is secret. */
export interface Facts {
  /** The API's Service, as the management cluster's pods reach it. */
  apiIp: string;
  /** Where everyone else reaches it. */
  address: string;
  port: number;
  /** `address`, resolved if it is a name. */
  endpointIp: string;
  /** Of its own etcd's members. */
  etcdIps: string[];
  /** Of a shared etcd. */
  etcdEndpoints: string[];
  ca: string;
}

/** One hosted cluster, as far as the walk has come. */
export interface Plane extends Site {
  /** With every module's defaults. */
  spec: Spec;
  images: Images;
  record: HostedRecord;
  facts: Partial<Facts>;
  /** By a Secret's part, a digest of what it holds. Pods carry those of theirs, and so roll when one is renewed. */
  digests: Record<string, string>;
}

export type Authority = 'ca' | 'front-proxy-ca' | 'etcd-ca';

export interface Identity {
  /** `shared-etcd` is the CA of the EtcdCluster. */
  signer: Authority | 'shared-etcd';
  commonName: string;
  organizations?: string[];
  names?: string[];
  usages: ('server' | 'client')[];
}

/** A Secret whose contents are issued, and kept until they are due or what they are for has changed. */
export interface WantedSecret {
  part: string;
  /** By the stem of their keys: STEM.crt, STEM.key, and the signer's certificate as STEM-ca.crt. */
  certificates?: Record<string, Identity>;
  /** Under the key `value`. */
  kubeconfig?: Identity & { server: string };
}

/** What the management cluster shows of a module. */
export interface Live {
  /** Those that it renders, in that order. */
  objects: KubeObject[];
  /** The addresses of the management cluster's Nodes that are Ready, if the module asks for them. */
  nodeAddresses: string[];
}

export interface ComponentStatus {
  name: string;
  replicas: number;
  readyReplicas: number;
  image: string;
}

export interface Module {
  name: string;
  /** Completes "apply …". */
  title: string;
  /** The modules that must be ready first. They come before it in the list. */
  needs: string[];
  /** Whose API its objects are in. */
  place: 'management' | 'hosted';
  /** Without it the module is always on. One that is off has its objects removed. */
  isOn?(spec: Spec): boolean;
  defaults?(spec: Spec): Partial<Spec>;
  checkCreate?(spec: Spec, site: Site): Problem[];
  /** The paths, below spec, of its fields that cannot be changed. */
  fixed?: string[];
  checkUpdate?(spec: Spec, record: HostedRecord): Problem[];
  secrets?(plane: Plane): WantedSecret[];
  render?(plane: Plane): KubeObject[];
  wantsNodes?(plane: Plane): boolean;
  /** Why it is not ready, if it is not. */
  lack?(live: Live, plane: Plane): string | undefined;
  /** For pods that Kubernetes does not roll: which to delete now, so that they come back as the spec says. */
  replace?(workload: KubeObject, pods: KubeObject[]): KubeObject[];
  /** With some pods down for good, whether those that need it can go on. */
  serves?(live: Live): boolean;
  learn?(live: Live, plane: Plane): Partial<Facts>;
  status?(live: Live): ComponentStatus;
  /** The kinds of which it may have objects, its own or made for it, in the order in which they are deleted. */
  cleanUp?: Kind[];
}
