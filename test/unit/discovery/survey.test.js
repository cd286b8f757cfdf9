import assert from 'node:assert/strict';
import { surveyCluster } from '../../../src/activities/adoption/survey.js';
import { RefloatError } from '../../../src/model/errors.js';

const member = (name, address = name) => ({ name, peerUrls: [`http://${address}:2380`] });
const [a, b, c] = ['a', 'b', 'c'].map((name) => member(name));
const down = (own, ...others) => ({ settings: { ...own, initialCluster: [own, ...others] } });
const up = (own, ...members) => ({ ...down(own), status: { hasQuorum: true, members } });

/** `sightings` is what each address would show. Any other is out of reach. */
async function survey(addresses, sightings) {
  const visited = [];
  const look = async ({ spec: { address } }) => {
    visited.push(address);
    return (
      sightings[address] ?? Promise.reject(new RefloatError({ code: 'HOST_UNREACHABLE', message: '', remedy: '' }))
    );
  };
  const given = addresses.map((address) => ({ metadata: { name: address }, spec: { address } }));
  const { members, warnings } = await surveyCluster(given, { prepare: async () => {}, look });
  return {
    hosts: members.map(({ host }) => `${host.metadata.name}@${host.spec.address}`),
    warnings: warnings.map(({ code }) => code),
    visited,
  };
}

describe('which hosts init lists', () => {
  it('takes the list of a further host whose etcd runs over the files of the first', async () => {
    const { hosts, warnings } = await survey(['a'], { a: down(a, b, member('gone')), b: up(b, a, b, c), c: down(c) });
    assert.deepEqual([hosts, warnings], [['a@a', 'b@b', 'c@c'], []]);
  });

  it('lists a member that has moved once, where it is now', async () => {
    const moved = member('b', 'new');
    const { hosts } = await survey(['a'], { a: down(a, b, c), c: down(c, a, moved), new: down(moved, a, c) });
    assert.deepEqual(hosts, ['a@a', 'b@new', 'c@c']);
  });

  it('keeps given hosts whose files do not name each other', async () => {
    assert.deepEqual((await survey(['a', 'b'], { a: down(a), b: down(b) })).hosts, ['a@a', 'b@b']);
  });

  it('names hosts by address when their members share a name', async () => {
    const { hosts } = await survey(['a', 'b'], { a: down(member('default', 'a')), b: down(member('default', 'b')) });
    assert.deepEqual(hosts, ['a@a', 'b@b']);
  });

  it("never takes a remote member's loopback address for this machine", async () => {
    const { hosts, warnings, visited } = await survey(['a'], { a: up(a, a, member('local', '127.0.0.1')) });
    assert.deepEqual([hosts, warnings, visited], [['a@a'], ['INIT_MEMBER_LEFT_OUT'], ['a']]);
  });

  it('lists a machine with two members once, with a warning', async () => {
    const { hosts, warnings } = await survey(['a'], { a: up(a, { name: 'second', peerUrls: ['http://a:7001'] }, a) });
    assert.deepEqual([hosts, warnings], [['a@a'], ['INIT_MEMBER_LEFT_OUT']]);
  });

  it('keeps an unreachable given host only if it is plainly a member', async () => {
    assert.deepEqual((await survey(['b', 'a'], { a: up(a, a, b) })).hosts, ['a@a', 'b@b']);
    await assert.rejects(survey(['a', 'alias'], { a: up(a, a, b) }), /HOST_UNREACHABLE/);
  });

  it('warns of a given host that is no member, and refuses one that serves another cluster', async () => {
    assert.deepEqual((await survey(['a', 'b'], { a: up(a, a), b: down(b, a) })).warnings, ['INIT_NOT_A_MEMBER']);
    await assert.rejects(survey(['a', 'b'], { a: up(a, a), b: up(b, b) }), /INIT_TWO_CLUSTERS/);
  });
});
