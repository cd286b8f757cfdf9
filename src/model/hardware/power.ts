export type PowerState = 'on' | 'off' | 'turning-on' | 'turning-off' | 'paused' | 'unknown';
export type PowerAction = 'on' | 'off' | 'cycle';

/** The same for one BMC over either protocol, with its usual port or without. */
export function bmcIdentity(url: string): string {
  return url
    .toLowerCase()
    .replace(/^\w+:\/\/|(\/redfish\/v1)?\/?$/g, '')
    .replace(/:(623|443)$/, '')
    .replace(/^\[(.*)\]$/, '$1');
}
