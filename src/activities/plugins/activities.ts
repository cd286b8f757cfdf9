import { jobLabelsOf, type JobRequest } from '../../model/plugins/job.js';
import type { Plugin, Target } from '../../model/resources.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { digestPlugin, listPlugins, setPlugin } from './direct.js';
import { runJob, sweepJobs } from './job.js';

export interface PluginActivities {
  digestPlugin: Activity<Plugin, string>;
  listPlugins: Activity<Target, Record<string, string | null>>;
  setPlugin: Activity<Parameters<typeof setPlugin>[1], void>;
  runPluginJob: Activity<JobRequest, void>;
  sweepPluginJobs: Activity<JobRequest, void>;
}

export function pluginActivities(pool: SshPool): PluginActivities {
  return {
    digestPlugin: durable((plugin, { signal }) => digestPlugin(plugin, signal)),
    listPlugins: durable((target) => listPlugins(pool, target)),
    setPlugin: durable((request, { signal }) => setPlugin(pool, request, signal)),
    runPluginJob: durable((request, { signal }) => runJob(request, signal)),
    sweepPluginJobs: durable((request) => sweepJobs(request.plugin.metadata.namespace!, jobLabelsOf(request))),
  };
}
