const DIGITS = { s: 1, ms: 0, MB: 0 };

function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

function figure(samples, unit) {
  const show = (value) => value.toFixed(DIGITS[unit] ?? 0);
  return `${show(median(samples))} ${unit} (${show(Math.min(...samples))}–${show(Math.max(...samples))})`;
}

function cells({ measure, unit, ours, against, theirs, atMost }) {
  const ratio = median(ours) / median(theirs);
  const baseline = theirs.length > 1 ? figure(theirs, unit) : `${theirs[0].toFixed(DIGITS[unit] ?? 0)} ${unit}`;
  const verdict = atMost === undefined ? ['', ''] : [`at most ${atMost}`, ratio <= atMost ? 'met' : '**missed**'];
  return [measure, figure(ours, unit), `${against}: ${baseline}`, ratio.toFixed(2), ...verdict];
}

/** A Markdown table of medians and ranges. A row compares the samples `ours` with the samples `theirs`. */
export function markdownTable(rows) {
  const head = ['Measure', 'Refloat', 'Against', 'Ratio', 'Target', 'Result'];
  return [head, head.map(() => '---'), ...rows.map(cells)].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
