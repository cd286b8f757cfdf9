import { setTimeout as sleep } from 'node:timers/promises';
import { bodyOf, comesWithNamespace, isDoneBy, type Candidate, type Choice } from '../../model/contents/choices.js';
import { typeOf, type DecodedObject } from '../../model/contents/objects.js';
import { fillsGaps, inWaves } from '../../model/contents/order.js';
import { enterChoice, enterFailure, remark, type PartTally } from '../../model/contents/part-tally.js';
import { MARKS } from '../../model/contents/portable.js';
import { hasCondition, type OwnerReference } from '../../model/kube-object.js';
import { inParallel } from '../store/in-parallel.js';
import type { Address, RestoringApi, Reply } from './restoring-api.js';

/** Few enough to leave the API server to its other clients. */
const AT_ONCE = 6;
const CONFLICT = 409;
const CONFLICT_TRIES = 5;
const ESTABLISH_POLLS = 150;
const POLL_MS = 200;

export function withLive(api: RestoringApi, candidates: Candidate[]): Promise<Candidate[]> {
  return inParallel(candidates, async (one) => ({ ...one, live: await api.get(one) }), AT_ONCE);
}

/** Writes what was chosen, and enters each object in the tally. One that is refused stops only what would replace it. */
export class ObjectWriter {
  /** Those that wait for their owners, whichever operation made them. */
  private readonly unlinked: Choice[] = [];
  /** By namespace, a Secret or a claim that could not be made. */
  private readonly gaps = new Map<string | undefined, string>();

  constructor(
    private readonly api: RestoringApi,
    private readonly operation: string,
    private readonly tally: PartTally,
  ) {}

  /** `confirm` throws if the operation may no longer write. */
  async writeAll(choices: Choice[], confirm: () => Promise<void>): Promise<void> {
    for (const wave of inWaves(choices)) {
      if (wave.some(({ action }) => action === 'create' || action === 'overwrite')) await confirm();
      await inParallel(wave, (choice) => this.write(choice), AT_ONCE);
    }
    if (this.unlinked.length > 0) await confirm();
    await inParallel(this.unlinked, (choice) => this.link(choice), AT_ONCE);
  }

  private async write(choice: Choice): Promise<void> {
    const { action, live } = choice;
    const isDue = (action === 'create' || action === 'overwrite') && !isDoneBy(this.operation, live);
    const gap = this.gaps.get(choice.object.metadata.namespace);
    if (isDue && gap && fillsGaps(choice.object))
      return this.fail(choice, { status: 0, reason: `it waits for ${gap}` });
    const reply = isDue ? await (action === 'create' ? this.create(choice) : this.replace(choice)) : undefined;
    if (reply && !reply.object) return this.fail(choice, reply);

    const now = reply?.object ?? live;
    const wasBeaten = isDue && !isDoneBy(this.operation, now);
    enterChoice(
      this.tally,
      wasBeaten ? { ...choice, action: 'keep', reason: 'something else has just made it' } : choice,
    );
    if (now?.metadata.annotations?.[MARKS.unlinked]) this.unlinked.push(choice);
    if (action === 'create' && typeOf(choice.object) === 'CustomResourceDefinition')
      await this.awaitEstablished(choice);
  }

  private async create(choice: Choice): Promise<Reply> {
    const freed = choice.volume === 'existing' ? await this.freeVolume(choice.object) : undefined;
    if (freed && !freed.object) return freed;

    const body = bodyOf(choice, this.operation);
    let reply = await this.api.create(choice, body);
    if (typeOf(body) === 'Service' && /nodePort.*already allocated/.test(reply.reason)) {
      for (const port of body.spec?.ports ?? []) delete port.nodePort;
      reply = await this.api.create(choice, body);
      if (reply.object) remark(this.tally, `${choice.name} has new node ports, since another Service has taken one.`);
    }
    if (reply.status !== CONFLICT) return reply;
    return comesWithNamespace(body) ? this.replace(choice) : { ...reply, object: await this.api.get(choice) };
  }

  private replace(choice: Choice): Promise<Reply> {
    return this.update(choice, (live) => this.api.replace(choice, bodyOf(choice, this.operation, live)));
  }

  /** A volume whose claim was deleted still names that claim's uid, and so binds to no other. */
  private freeVolume({ spec, metadata: { name, namespace } }: DecodedObject): Promise<Reply> {
    const volume = {
      plural: 'persistentvolumes',
      object: { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: spec?.volumeName ?? '' } },
    };
    const claim = {
      plural: 'persistentvolumeclaims',
      object: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name, namespace } },
    };
    return this.update(volume, async (live) => {
      const holder = live.spec?.claimRef;
      if (holder && (holder.name !== name || holder.namespace !== namespace))
        return { status: 0, reason: `its volume now belongs to ${holder.namespace}/${holder.name}` };
      // Someone may have made the claim again just now, and it may be bound.
      if (!holder?.uid || (await this.api.get(claim))) return { status: 200, object: live, reason: '' };
      const { resourceVersion } = live.metadata;
      return this.api.patch(volume, {
        metadata: { resourceVersion },
        spec: { claimRef: { uid: null, resourceVersion: null } },
      });
    });
  }

  private async link(choice: Choice): Promise<void> {
    const { ownerReferences = [], namespace } = choice.object.metadata;
    const owners: OwnerReference[] = [];
    for (const reference of ownerReferences) {
      const { uid, deletionTimestamp } = (await this.api.owner(reference, namespace))?.metadata ?? {};
      if (uid !== undefined && !deletionTimestamp) owners.push({ ...reference, uid });
      else
        remark(
          this.tally,
          `${choice.name} has lost its owner ${reference.kind}/${reference.name}, which is not there.`,
        );
    }
    const reply = await this.update(choice, ({ metadata }) => {
      // A controller may have adopted it meanwhile, and an object can have only one.
      const present = metadata.ownerReferences ?? [];
      const added = owners.filter(
        (one) => !present.some(({ uid, controller }) => uid === one.uid || (controller && one.controller)),
      );
      const { resourceVersion } = metadata;
      // An owner that is missing now may come back with a later restore.
      const annotations = owners.length === ownerReferences.length ? { [MARKS.unlinked]: null } : {};
      return this.api.patch(choice, {
        metadata: { resourceVersion, annotations, ownerReferences: [...present, ...added] },
      });
    });
    // Its controller may have had no more use for it.
    if (!reply.object && reply.status !== 404) this.fail(choice, reply);
  }

  /** Controllers write to the same objects, so a change is made again on what they wrote. */
  private async update(address: Address, change: (live: DecodedObject) => Promise<Reply>): Promise<Reply> {
    for (let tries = 1; ; tries++) {
      const live = await this.api.get(address);
      if (!live) return { status: 404, reason: `${address.object.metadata.name} has just been deleted` };
      const reply = await change(live);
      if (reply.status !== CONFLICT || tries === CONFLICT_TRIES) return reply;
    }
  }

  /** If it never is, its objects are refused, and say so. */
  private async awaitEstablished(definition: Address): Promise<void> {
    for (let polls = 0; polls < ESTABLISH_POLLS; polls++) {
      const live = await this.api.get(definition);
      if (!live || hasCondition(live, 'Established')) return;
      await sleep(POLL_MS);
    }
  }

  private fail({ name, object, live }: Choice, { status, reason }: Reply): void {
    if (!live && ['Secret', 'PersistentVolumeClaim'].includes(typeOf(object)))
      this.gaps.set(object.metadata.namespace, name);
    // The reason goes into the workflow's history, and may quote the value.
    const told = typeOf(object) === 'Secret' ? reason.replace(/(Invalid value|denied the request).*/s, '$1') : reason;
    enterFailure(this.tally, {
      code: 'OBJECT_REFUSED',
      message: `${name} was refused${status > 0 ? ` with ${status}` : ''}: ${told.replaceAll('\\"', '"')}.`,
      remedy: 'Remove the cause and restore again, or print it with `refloat snapshot export`, edit it and apply it.',
    });
  }
}
