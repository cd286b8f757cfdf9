import { alertActivities, type AlertActivities } from './alerts/activities.js';
import { backupActivities, type BackupActivities } from './backups/activities.js';
import { certificateActivities, type CertificateActivities } from './certificates/activities.js';
import { hardwareActivities, type HardwareActivities } from './hardware/activities.js';
import { hostedActivities, type HostedActivities } from './hosted/activities.js';
import { pluginActivities, type PluginActivities } from './plugins/activities.js';
import { hostActivities, type HostActivities } from './hosts/activities.js';
import { kubernetesActivities, type KubernetesActivities } from './kubernetes/activities.js';
import { memberActivities, type MemberActivities } from './members/activities.js';
import { joiningActivities, type JoiningActivities } from './members/joining-activities.js';
import { nodeActivities, type NodeActivities } from './nodes/activities.js';
import { partialActivities, type PartialActivities } from './partial/activities.js';
import { plannerActivities, type PlannerActivities } from './planner/activities.js';
import { drillActivities, type DrillActivities } from './drills/activities.js';
import { maintenanceActivities, type MaintenanceActivities } from './maintenance/activities.js';
import { provisioningActivities, type ProvisioningActivities } from './provisioning/activities.js';
import { rolloutActivities, type RolloutActivities } from './rollout/activities.js';
import { scheduleActivities, type ScheduleActivities } from './schedules/activities.js';
import { siteActivities, type SiteActivities } from './site/activities.js';
import { SshPool } from './ssh/pool.js';
import { temporalActivities, type TemporalActivities } from './temporal/activities.js';

export type Activities = AlertActivities &
  BackupActivities &
  CertificateActivities &
  HardwareActivities &
  HostActivities &
  HostedActivities &
  PluginActivities &
  JoiningActivities &
  KubernetesActivities &
  MemberActivities &
  NodeActivities &
  PartialActivities &
  PlannerActivities &
  DrillActivities &
  MaintenanceActivities &
  ProvisioningActivities &
  RolloutActivities &
  ScheduleActivities &
  SiteActivities &
  TemporalActivities;

/** `searchAttributes` says whether the Temporal service knows Refloat's. */
export function createActivities(context: { searchAttributes: boolean }): {
  activities: Activities;
  close(): Promise<void>;
} {
  const pool = new SshPool();
  const activities = {
    ...alertActivities,
    ...backupActivities(pool),
    ...certificateActivities(pool),
    ...hardwareActivities(pool),
    ...hostActivities(pool, context.searchAttributes),
    ...hostedActivities(pool),
    ...pluginActivities(pool),
    ...joiningActivities(pool),
    ...kubernetesActivities(pool),
    ...memberActivities(pool),
    ...nodeActivities(pool),
    ...partialActivities(pool),
    ...plannerActivities(pool),
    ...drillActivities(pool),
    ...maintenanceActivities(pool),
    ...provisioningActivities(pool),
    ...rolloutActivities(pool),
    ...scheduleActivities(pool),
    ...siteActivities(pool),
    ...temporalActivities,
  };
  return { activities, close: () => pool.close() };
}
