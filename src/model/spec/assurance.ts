export const assuranceFields = {};
