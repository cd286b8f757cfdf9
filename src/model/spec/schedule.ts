export const upkeepFields = {};
