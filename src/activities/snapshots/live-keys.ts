const FIRST_SLOTS = 1024;
const MAX_LOAD = 0.8;

function fingerprintOf(key: Buffer): [number, number] {
  let first = 0x811c9dc5;
  let second = key.length;
  for (let index = 0; index < key.length; index++) {
    const byte = key[index] ?? 0;
    first = Math.imul(first ^ byte, 0x9e3779b1);
    first ^= first >>> 15;
    second = Math.imul(second + byte, 0x85ebca6b);
    second ^= second >>> 13;
  }
  return [first | 1, second & ~1];
}

/**
 * Counts the keys that are live after a series of puts and deletes. It keeps a 62-bit fingerprint of each, in one
 * typed array: a Set of a million Kubernetes keys would take over 100 MB, and this takes 16.
 */
export class LiveKeys {
  count = 0;
  private used = 0;
  /** Two words a slot. The first is 0 while the slot is free, and the lowest bit of the second says "live". */
  private words = new Int32Array(2 * FIRST_SLOTS);

  set(key: Buffer, live: boolean): void {
    const [first, second] = fingerprintOf(key);
    this.store(first, second | Number(live));
    if (this.used > (this.words.length / 2) * MAX_LOAD) this.grow();
  }

  has(key: Buffer): boolean {
    return ((this.words[this.slotOf(...fingerprintOf(key)) + 1] ?? 0) & 1) === 1;
  }

  /** False if it was live already. */
  add(key: Buffer): boolean {
    const before = this.count;
    this.set(key, true);
    return this.count > before;
  }

  private slotOf(first: number, second: number): number {
    const { words } = this;
    const mask = words.length - 2;
    let at = first & mask;
    while (words[at] !== 0 && (words[at] !== first || ((words[at + 1] ?? 0) ^ second) >>> 1 !== 0)) {
      at = (at + 2) & mask;
    }
    return at;
  }

  private store(first: number, second: number): void {
    const { words } = this;
    const at = this.slotOf(first, second);
    if (words[at] === 0) this.used++;
    this.count += (second & 1) - ((words[at + 1] ?? 0) & 1);
    words[at] = first;
    words[at + 1] = second;
  }

  /** Deleted keys are left behind. */
  private grow(): void {
    const old = this.words;
    this.words = new Int32Array(this.count > this.used / 2 ? 2 * old.length : old.length);
    this.count = this.used = 0;
    for (let at = 0; at < old.length; at += 2) {
      const second = old[at + 1] ?? 0;
      if (second & 1) this.store(old[at] ?? 0, second);
    }
  }
}
