/** A workflow that Temporal is to start again and again for one cluster, with the cluster's documents as its input. */
export interface WantedSchedule {
  /** One word. With the cluster's name it gives the schedule its id. */
  purpose: string;
  workflow: string;
  options: Record<string, unknown>;
  when: { cron: string; timeZone?: string } | { everyMs: number };
}
