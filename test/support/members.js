// What tests of `member replace` and `member remove` share.
import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';

/** Rewrites the lab's file so that these, and no others, are its servers. Each is described like the first host. */
export function listServers(lab, hosts) {
  const [model, ...others] = lab.documents();
  const documents = hosts.map(({ name, address, spec }) => ({
    ...model,
    metadata: { ...model.metadata, name },
    spec: { ...model.spec, ...spec, address, ssh: model.spec.ssh },
  }));
  const texts = [...documents, others.at(-1)].map((document) => stringify(document, { aliasDuplicateObjects: false }));
  writeFileSync(lab.file, texts.join('---\n'));
}

/** The peer addresses in `etcdctl member list -w json`, with a question mark after a learner's. */
export function seatsIn(json) {
  return JSON.parse(json)
    .members.map(({ peerURLs: [url], isLearner }) => new URL(url).hostname + (isLearner ? '?' : ''))
    .sort();
}

export const addressesOf = (hosts) => hosts.map(({ address }) => address).sort();
