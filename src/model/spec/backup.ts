import { z } from 'zod';
import { drillFields } from './drill.js';
import { upkeepFields } from './schedule.js';
import { siteFields } from './site.js';
import { storeFields } from './store.js';

export const backupSpec = z.strictObject({
  ...storeFields,
  ...upkeepFields,
  ...drillFields,
  ...siteFields,
});
