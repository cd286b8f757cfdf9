import { toMilliseconds } from '../units.js';

const HOUR_MS = toMilliseconds('1h');
const DAY_MS = toMilliseconds('1d');
/** 1 January 1970 was a Thursday. */
const DAYS_FROM_MONDAY_TO_EPOCH = 3;

/** Two times have the same number when they are in the same period. */
export type Periods = Record<'hourly' | 'daily' | 'weekly' | 'monthly', number>;

/** Places times in the hours, days, ISO weeks and months of a zone. */
export function periodsIn(timeZone: string): (time: number) => Periods {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    const offset = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
    const local = new Date(time + offset);
    const day = Math.floor(local.getTime() / DAY_MS);
    return {
      // By its real start, so that the hour which autumn repeats counts twice.
      hourly: Math.floor(local.getTime() / HOUR_MS) * HOUR_MS - offset,
      daily: day,
      weekly: Math.floor((day + DAYS_FROM_MONDAY_TO_EPOCH) / 7),
      monthly: local.getUTCFullYear() * 12 + local.getUTCMonth(),
    };
  };
}
