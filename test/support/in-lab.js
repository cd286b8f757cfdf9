// Suites with a cluster of their own, so that one's failure cannot spoil another. `define` gets a getter of the lab.
import { needsSystemdLab, startLoopbackLab, startSystemdLab } from '../lab/index.js';
import { saveBase } from './cluster.js';

function inLab(title, define, start) {
  describe(title, function () {
    this.timeout(400_000);
    let lab;
    before(async function () {
      lab = await start(this);
      await saveBase(lab);
    });
    after(() => lab?.down());
    define(() => lab);
  });
}

export const inLoopbackLab = (title, define) => inLab(title, define, () => startLoopbackLab());

export const inSystemdLab = (title, define, options) =>
  inLab(title, define, (context) => {
    needsSystemdLab(context);
    return startSystemdLab(options);
  });
