export const buildFields = {};
