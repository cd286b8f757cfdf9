import { jobLabelsOf, type JobRequest } from '../../model/plugins/job.js';
import type { Plugin, Target } from '../../model/resources.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { listPlugins, outlinePlugin, setPlugin, type Outline } from './direct.js';
import { runJob, sweepJobs } from './job.js';

export interface PluginActivities {
  outlinePlugin: Activity<Plugin, Outline>;
  listPlugins: Activity<Target, Record<string, Outline>>;
  setPlugin: Activity<Parameters<typeof setPlugin>[1], void>;
  runPluginJob: Activity<JobRequest, void>;
  sweepPluginJobs: Activity<JobRequest, void>;
}

export function pluginActivities(pool: SshPool): PluginActivities {
  return {
    outlinePlugin: durable((plugin, { signal }) => outlinePlugin(plugin, signal)),
    listPlugins: durable((target) => listPlugins(pool, target)),
    setPlugin: durable((request, { signal }) => setPlugin(pool, request, signal)),
    runPluginJob: durable((request, { signal }) => runJob(request, signal)),
    sweepPluginJobs: durable((request) => sweepJobs(request.plugin.metadata.namespace!, jobLabelsOf(request))),
  };
}
