export { memberRemove } from './member-remove.js';
export { certsRenew } from './certs-renew.js';
export { memberReplace } from './member-replace.js';
export { restore, undo } from './restore.js';
export { snapshotSave } from './snapshot-save.js';
export { start } from './start.js';
