export const drillOptions = {};
