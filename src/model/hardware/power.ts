export type PowerState = 'on' | 'off' | 'turning-on' | 'turning-off' | 'paused' | 'unknown';
export type PowerAction = 'on' | 'off' | 'cycle';
