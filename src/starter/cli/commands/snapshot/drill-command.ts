import type { Command } from 'commander';

export const register: (snapshot: Command) => void = () => undefined;
