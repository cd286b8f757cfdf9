import type { Instruction } from '../../model/instruction.js';
import { isMember, type Server } from '../../model/survey.js';

/** Nothing for a member that is run by the operator's own commands. */
export function startAtBoot(server: Server): Instruction[] {
  const service = isMember(server) ? server.settings.service : undefined;
  const units = [service && 'unit' in service ? service.unit : [], server.kubernetes?.settings.unit ?? []].flat();
  if (units.length === 0) return [];
  const args = ['enable', '--', ...new Set(units)];
  return [{ name: 'start at boot from now on', command: 'systemctl', args, env: {}, resumable: true }];
}
