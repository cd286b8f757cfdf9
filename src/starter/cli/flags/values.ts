// Readers of a flag's value, for commander.
import { InvalidArgumentError } from 'commander';
import { DURATION_PATTERN } from '../../../model/units.js';

export function notBlank(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be blank.');
  return value;
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, notBlank(value)];

export function wholeNumber(value: string): number {
  if (!/^[0-9]+$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

export function duration(value: string): string {
  if (!DURATION_PATTERN.test(value)) throw new InvalidArgumentError('It must be a duration such as 90m, 26h or 7d.');
  return value;
}

export function dnsLabel(value: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(value)) return value;
  throw new InvalidArgumentError('It must be lower-case letters, digits and dashes, as a Kubernetes name is.');
}
