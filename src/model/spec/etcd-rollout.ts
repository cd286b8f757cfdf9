export const rolloutFields = {};
