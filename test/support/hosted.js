// Hosted clusters and plugins on a management cluster with a real kubelet.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refloat, run } from '../lab/index.js';
import { HOSTED_IMAGES, managementOn, startHostingLab, TOOLBOX_IMAGE } from '../lab/kubeadm/hosting.js';
import { resource } from '../lab/lab.js';
import { KUBERNETES_VERSION } from '../lab/tools.js';
import { startRig } from './controller.js';
import { inKubernetesLab } from './kubernetes.js';

export const LONG = 300_000;

/** Two processors would not fit the usual requests of several control planes. */
const SMALL = { resources: { requests: { cpu: '0.01' } } };

export const refTo = (name) => ({ kind: 'HostedCluster', name });

export function hostedCluster(name, spec = {}, labels) {
  return resource(
    'HostedCluster',
    { name, labels },
    {
      version: KUBERNETES_VERSION,
      controllerManager: SMALL,
      scheduler: SMALL,
      backup: { store: { path: 'backups' } },
      ...spec,
      images: { ...HOSTED_IMAGES, ...spec.images },
      apiServer: { ...SMALL, service: 'NodePort', ...spec.apiServer },
      ...(!spec.etcdRef && { etcd: { ...SMALL, ...spec.etcd } }),
    },
  );
}

export const scriptJob = (script, env) => ({
  containers: [{ name: 'main', image: TOOLBOX_IMAGE, command: ['sh', '-ec', script], env }],
});

export const configMapYaml = (name, namespace = 'default') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name}, namespace: ${namespace} }\n`;

/** A controller, and the namespace `team`, which admits only restricted pods. */
export async function startHosting(lab, versions, flags) {
  const rig = await startRig({}, await managementOn(lab, versions));
  try {
    await rig.startController(flags);
    const team = await rig.namespace('team');
    await rig.management.kubectl(['label', 'namespace', 'team', 'pod-security.kubernetes.io/enforce=restricted']);
    const env = { ...rig.operator.env, KUBECONFIG: rig.management.kubeconfig, REFLOAT_FOLDER_ROOT: rig.folderRoot };
    return {
      rig,
      team,
      /** kubectl in a hosted cluster, with the kubeconfig that its Secret has now. */
      async inside(name, ...args) {
        const file = join(lab.dir, `${name}.kubeconfig`);
        writeFileSync(file, (await team.get('Secret', `${name}-kubeconfig`)).data.value, 'base64');
        return run(lab.programs.kubectl, args, { env: { HOME: lab.dir, KUBECONFIG: file } });
      },
      /** The CLI, on the namespace's resources. Gives what it prints. */
      async cli(exitCode, ...args) {
        const flags = args[0] === 'ops' ? [] : ['-n', 'team'];
        const { code, stdout, stderr } = await refloat([...args, ...flags], { env, cwd: rig.operator.dir });
        assert.equal(code, exitCode, `${args.join(' ')}\n${stdout}${stderr}`);
        return stdout + stderr;
      },
      /** Every object of the namespace that a hosted cluster or a plugin could have left. */
      async leftovers() {
        const kinds = 'all,secrets,configmaps,pvc,pdb,endpointslices,controllerrevisions,etcdsnapshots';
        const names = (await team.kubectl('get', kinds, '-o', 'name')).split('\n');
        return names.filter((name) => name && !/\/(files|kube-root-ca\.crt)$/.test(name));
      },
    };
  } catch (error) {
    await rig.down();
    throw error;
  }
}

/** `tests` gets an object that has `lab`, and all that `startHosting` gives, once the suite has begun. */
export function onManagementCluster(title, options, tests) {
  inKubernetesLab(
    title,
    () => startHostingLab(options),
    (lab) => {
      const found = {};
      before(async () => Object.assign(found, { lab: lab() }, await startHosting(lab(), options.versions)));
      after(() => found.rig?.down());
      afterEach(async function () {
        if (this.currentTest.state === 'failed')
          console.error(
            this.currentTest.err.message,
            await found.team.kubectl('get', 'refloat,pods', '-o', 'wide'),
            found.rig.log().slice(-3000),
          );
      });
      tests(found);
    },
  );
}
