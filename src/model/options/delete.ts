export const deleteOptions = {};
