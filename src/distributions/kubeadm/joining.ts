import type { Joining } from '../joining.js';
import { blankJoin } from './join.js';
import { leads } from './leads.js';

export const joining: Joining = {
  async upstreams(probe) {
    const { endpoint, externalEtcd = [] } = await leads(probe);
    return [
      ...(endpoint ? [{ setting: 'the controlPlaneEndpoint', address: endpoint.host }] : []),
      ...externalEtcd.map((address) => ({ setting: "the API server's --etcd-servers", address })),
    ];
  },
  nameLocks: () => [],
  blank: blankJoin,
};
