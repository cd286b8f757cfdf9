import { apiServer } from './api-server.js';
import { bootstrap } from './bootstrap.js';
import { controllerManager, scheduler } from './controllers.js';
import { coreDns } from './core-dns.js';
import { ownEtcd, sharedEtcd } from './etcd.js';
import { kubeProxy } from './kube-proxy.js';
import type { Module } from './module.js';
import { kubeconfigs, pki } from './pki.js';
import { services } from './services.js';

export interface Release {
  etcd: string;
  coreDns: string;
  modules: Module[];
}

export const MODULES = [
  services,
  pki,
  kubeconfigs,
  ownEtcd,
  sharedEtcd,
  apiServer,
  controllerManager,
  scheduler,
  bootstrap,
  kubeProxy,
  coreDns,
];

/** By minor version. etcd stays at 3.5, since the step to 3.6 cannot be taken back. */
export const RELEASES: Record<string, Release> = {
  '1.33': { etcd: '3.5.21-0', coreDns: 'v1.12.0', modules: MODULES },
  '1.34': { etcd: '3.5.21-0', coreDns: 'v1.12.1', modules: MODULES },
};
