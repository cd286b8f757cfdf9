export const healthFields = {};
