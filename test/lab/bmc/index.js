export { freeUdpPort, startIpmi } from './ipmi.js';
export { startRedfish } from './redfish.js';
