/** Gives `samples[contender][figure]`. Each round begins with the next contender, so that none is always first. */
export async function interleave(contenders, runs, measure) {
  const samples = Object.fromEntries(contenders.map(({ name }) => [name, {}]));
  for (let round = 0; round < runs; round++) {
    for (const turn of contenders.keys()) {
      const contender = contenders[(round + turn) % contenders.length];
      const figures = Object.entries(await measure(contender));
      for (const [name, value] of figures) (samples[contender.name][name] ??= []).push(value);
      const summary = figures.map(([name, value]) => `${name} ${value.toFixed(1)}`).join(', ');
      console.error(`run ${round + 1} of ${runs}, ${contender.name}: ${summary}`);
    }
  }
  return samples;
}

/** `ours` and `theirs` are samples, and `atMost` is the target for the ratio of their medians. */
export const row = (measure, unit, ours, against, theirs, atMost) => ({ measure, unit, ours, against, theirs, atMost });

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
