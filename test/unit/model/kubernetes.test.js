import assert from 'node:assert/strict';
import fc from 'fast-check';
import { distributionOf } from '../../../src/distributions/index.js';
import { checkKubernetesVersion, checkNotInside, checkSameKind } from '../../../src/model/checks/kubernetes.js';
import { chooseMembersToStart } from '../../../src/model/checks/start.js';
import { namesInFile, nodesBesides } from '../../../src/model/nodes.js';
import { liveClusters, serversOf } from '../../../src/model/survey.js';
import { tokenToUse } from '../../../src/model/token.js';
import { swapOf } from '../../../src/workflows/steps/restore/swap.js';
import {
  codes,
  entry,
  member,
  membersIn,
  recordOf,
  SEEDED,
  situation,
  snapshot,
  upTo,
} from '../../support/situations.js';

function kubernetes(n, { version = '1.33.4', hasApi = true } = {}) {
  const api = hasApi ? { url: 'https://127.0.0.1:6443' } : undefined;
  const variables = { SUPERVISOR_PORT: '9345', RANCHER_DIR: '/r' };
  return {
    settings: { nodeName: `node-${n}`, unit: 'a.service', version, api, variables },
    facts: { unitRunning: true, caSha256: 'AA' },
  };
}

function clusterOf(distribution, ...versions) {
  const seen = situation(
    versions.map((version, index) => member(index + 1, 'serving', { kubernetes: kubernetes(index + 1, { version }) })),
  );
  seen.target.layout = { distribution };
  return seen;
}

const takenOn = (version, tokenHashes = []) => snapshot({ kubernetes: { version, nodes: [], tokenHashes } });

describe('a restore of Kubernetes', () => {
  for (const [then, now, handlesOlder, isRefused] of [
    ['1.33.1', ['1.33.4'], false, false],
    ['1.33.4', ['1.34.3'], false, true],
    ['1.33.4+k3s1', ['1.34.3+k3s1'], true, false],
    ['1.32.0', ['1.34.3'], true, true],
    ['1.34.3', ['1.33.4'], true, true],
    ['1.34.3', ['1.34.3', '1.33.4'], true, true],
    ['1.9.0', ['1.10.0'], true, false],
  ]) {
    it(`${isRefused ? 'refuses' : 'takes'} data of ${then} on ${now.join(' and ')}, where older data is ${handlesOlder ? '' : 'not '}handled`, () => {
      const findings = checkKubernetesVersion(clusterOf('kubeadm', ...now), takenOn(then), handlesOlder);
      assert.deepEqual(codes(findings), isRefused ? ['KUBERNETES_VERSION_DIFFERS'] : []);
    });
  }

  it('refuses an undo across an upgrade', () => {
    const source = { kind: 'folders', setAsideBy: entry('restore-1', 'done', { kubernetesVersion: '1.33.4' }) };
    assert.equal(checkKubernetesVersion(clusterOf('kubeadm', '1.34.3'), source, false).length, 1);
  });

  it('refuses a snapshot of plain etcd, or of another distribution', () => {
    const complaint = (name, source) =>
      checkSameKind(clusterOf(name, '1.33.4'), source, name !== 'kubeadm')[0]?.message;
    assert.match(complaint('kubeadm', snapshot()), /holds no Kubernetes cluster/);
    assert.match(complaint('kubeadm', takenOn('1.33.4', ['abc'])), /is from RKE2 or k3s/);
    assert.match(complaint('k3s', takenOn('1.33.4')), /holds no keys under a server token/);
    assert.match(
      complaint('k3s', { ...takenOn('1.33.4', ['abc']), manifest: { kubernetes: { distribution: 'rke2' } } }),
      /is from rke2/,
    );
    assert.equal(complaint('k3s', takenOn('1.33.4', ['abc'])), undefined);
  });

  it('is refused to a worker in a pod of that very cluster', () => {
    const { members } = clusterOf('k3s', '1.33.4');
    assert.deepEqual(
      ['AA', 'BB', undefined].map((clusterCaSha256) => codes(checkNotInside(members, { clusterCaSha256 }))),
      [['WOULD_STOP_ITSELF'], [], []],
    );
  });

  it("knows a Node by a Host's name or address, or by the name that its kubelet gives", () => {
    const nodes = [['h1'], ['x', '192.0.2.1'], ['node-1'], ['agent'], ['sold', '192.0.2.99']].map(
      ([name, ...addresses]) => ({ name, addresses }),
    );
    assert.deepEqual(nodesBesides(nodes, namesInFile(clusterOf('k3s', '1.33.4'), ['Agent'])), nodes.slice(-1));
  });

  it('does not take members that were left out for the restored cluster, even when that has the same id', () => {
    const record = recordOf([], { revision: '5000', leftOut: ['192.0.2.2', '192.0.2.3'] });
    const members = [
      member(1, 'serving', { status: { revision: '5001' } }),
      member(2, 'serving'),
      member(3, 'serving'),
    ];
    assert.deepEqual(
      liveClusters(members, record).map(({ serving }) => serving.map(({ host }) => host)),
      [['h1']],
    );
  });

  it('starts a seed by itself only after a restore that ended before the others had joined', () => {
    const after = (state) =>
      situation(membersIn('stopped', 'empty', 'empty'), {
        record: recordOf([entry('restore-1', state, { grows: true })]),
      });
    assert.deepEqual(
      chooseMembersToStart(after('unverified')).starting.map(({ host }) => host),
      ['h1'],
    );
    assert.throws(() => chooseMembersToStart(after('done')), /TOO_FEW_MEMBERS/);
  });

  it('resets one server of RKE2, the holder if there is one, and starts it before the others join one by one', () => {
    const roles = fc
      .array(fc.constantFrom('all', 'etcd', 'api'), { minLength: 1, maxLength: 7 })
      .filter((all) => all.some((role) => role !== 'api'));
    fc.assert(
      fc.property(roles, fc.nat(8), (all, holds) => {
        const servers = upTo(all.length).map((n) => {
          const own = { kubernetes: kubernetes(n, { hasApi: all[n - 1] !== 'etcd' }) };
          return all[n - 1] === 'api' ? { host: `h${n}`, stateDir: '/s', ...own } : member(n, 'serving', own);
        });
        const seen = {
          members: servers.filter(({ settings }) => settings),
          apiOnly: servers.filter(({ settings }) => !settings),
        };
        const swap = swapOf('op', seen, snapshot({}, { holder: { host: `h${holds}` } }));
        const rke2 = distributionOf({ distribution: 'rke2' });
        const hostsIn = (waves) => waves.map((wave) => wave.map(({ host }) => host));

        if (seen.members.some(({ host }) => host === `h${holds}`)) assert.equal(swap.seed.host, `h${holds}`);
        assert.deepEqual(hostsIn(rke2.restore(swap)), [[swap.seed.host], [swap.seed.host]]);
        const others = serversOf(seen).filter((server) => server !== swap.seed);
        assert.deepEqual(
          hostsIn(rke2.start(swap)),
          [swap.seed, ...others].map(({ host }) => [host]),
        );
        assert.deepEqual(
          rke2
            .setServerUrl(swap)
            .flat()
            .map(({ host, instruction }) => [host, instruction.args.at(-1)]),
          others.map(({ host }) => [host, `https://${swap.seed.address}:9345`]),
        );
      }),
      SEEDED,
    );
  });
});

describe('the token that a host starts with', () => {
  const [server, agent] = ['K10new::server:pw', 'K10new::node:agents'];
  for (const [title, own, accepted, token, keep] of [
    ["is the cluster's when it has none", undefined, [server], server, false],
    ['is its own when that is accepted', 'pw', [server], 'pw', false],
    ['pins no CA before the restored one is known', 'K10old::server:pw', ['pw'], 'pw', false],
    ['pins the restored CA in place of another', 'K10old::node:agents', [agent, server], agent, true],
    ["is the agents' own, where there is one, in place of a refused one", 'newer', [agent, server], agent, true],
    ['stays a bootstrap token', 'K10new::abcdef.0123456789abcdef', [server], 'K10new::abcdef.0123456789abcdef', false],
  ]) {
    it(title, () => assert.deepEqual(tokenToUse(own, accepted), { token, keep }));
  }
});
