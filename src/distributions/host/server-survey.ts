import type { Instruction } from '../../model/instruction.js';
import type { KubernetesFacts, KubernetesSettings } from '../../model/kubernetes.js';
import { factsIn, scripted, unitEnv } from './scripted.js';

export function serverSurvey({ unit }: KubernetesSettings, stateDir: string): Instruction {
  return scripted('survey', ['host/server'], ['survey_server'], unitEnv(unit, stateDir));
}

export function parseServerSurvey(output: string): KubernetesFacts {
  const facts = factsIn(output);
  return { clock: Number(facts.text('clock')) * 1000, held: facts.has('held'), unitRunning: facts.has('unitRunning') };
}
