import { log } from '@temporalio/activity';
import { describeFinding, findingsOf, type Finding } from '../../model/errors.js';
import { durable, type Activity } from '../temporal/durable.js';
import { deliver, type Delivery } from './deliver.js';

export interface AlertActivities {
  /** Gives why it was not delivered, or nothing. */
  sendAlert: Activity<Delivery, Finding[]>;
}

export const alertActivities: AlertActivities = {
  sendAlert: durable(async (delivery, { signal }) => {
    const findings = await deliver(delivery, signal).then(() => [], findingsOf);
    // Nobody reads the report of a scheduled run.
    for (const finding of findings) log.warn(`${delivery.cluster}: ${describeFinding(finding)}`);
    return findings;
  }),
};
