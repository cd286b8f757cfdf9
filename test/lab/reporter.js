import Mocha from 'mocha';

const reasonFor = (node) => node && (node.skipReason ?? reasonFor(node.parent));

/** Mocha's usual report, then what was skipped and why, then one line of counts. */
export default class Reporter extends Mocha.reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const skipped = [];
    runner.on('pending', (test) => skipped.push(test));
    runner.once('end', () => {
      for (const test of skipped) console.log(`skipped (${reasonFor(test) ?? 'no reason given'}): ${test.fullTitle()}`);
      const { passes, failures, pending } = this.stats;
      console.log(`${passes} passed, ${failures} failed${pending > 0 ? `, ${pending} skipped` : ''}`);
    });
  }
}
