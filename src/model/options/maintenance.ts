export const maintenanceOptions = {};
