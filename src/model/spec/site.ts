export const siteFields = {};
