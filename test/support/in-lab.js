import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { saveBase } from './cluster.js';

/** A suite with systemd hosts of its own, so that its failure cannot spoil another. `define` gets a getter of the lab. */
export function inSystemdLab(title, define, options) {
  describe(title, function () {
    this.timeout(400_000);
    let lab;
    before(async function () {
      needsSystemdLab(this);
      lab = await startSystemdLab(options);
      await saveBase(lab);
    });
    after(() => lab?.down());
    define(() => lab);
  });
}
