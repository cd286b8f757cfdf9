/** What a cluster of either kind asks of its machines. */
export const hardwareFields = {};
