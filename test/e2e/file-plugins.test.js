import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { startKubeadmLab } from '../lab/index.js';
import { resource } from '../lab/lab.js';
import { APPLY } from '../support/built.js';
import { makeChart } from '../support/charts.js';
import { expectExit } from '../support/cluster.js';
import { newestHistory } from '../support/histories.js';
import { configMapYaml } from '../support/hosted.js';
import { inKubernetesLab, marksIn } from '../support/kubernetes.js';

const plugin = (name, spec) =>
  resource('ClusterPlugin', { name }, { clusterRef: { kind: 'Cluster', name: 'main' }, ...spec });

inKubernetesLab("a file's plugins, with no management cluster", startKubeadmLab, (lab) => {
  const write = (...plugins) => lab().writeFile('refloat.yaml', [...lab().documents(), ...plugins]);
  const greeting = () =>
    lab().kubectl(['-n', 'greet', 'get', 'configmap', 'greeting', '--ignore-not-found', '-o', 'jsonpath={.data.text}']);
  let greeter;

  it('are installed in order, with no secret in the history, and are then left alone', async () => {
    await makeChart(lab().dir);
    lab().writeFile('values.yaml', [{ text: 'open-sesame' }]);
    greeter = plugin('greeter', {
      helm: { chart: 'greeter', namespace: 'greet', valuesFrom: { file: 'values.yaml' } },
    });
    write(
      plugin('marks', {
        dependsOn: ['greeter'],
        manifests: [configMapYaml('mark-a'), configMapYaml('b', 'greet')].join('---\n'),
      }),
      greeter,
    );

    assert.deepEqual((await expectExit(lab(), 0, ...APPLY)).result.installed, ['greeter', 'marks']);
    assert.deepEqual([await greeting(), await marksIn(lab())], ['open-sesame', ['mark-a']]);
    assert.doesNotMatch(JSON.stringify(await newestHistory(lab(), { decoded: true })), /open-sesame|PRIVATE KEY/);
    assert.deepEqual(readdirSync(join(lab().env.REFLOAT_HOME, 'scratch')), []);
    assert.equal((await expectExit(lab(), 0, ...APPLY)).result.changed, false);
  });

  it('run again when a file that they name changes', async () => {
    lab().writeFile('values.yaml', [{ text: 'bye' }]);
    assert.deepEqual((await expectExit(lab(), 0, ...APPLY)).result.installed, ['greeter']);
    assert.equal(await greeting(), 'bye');
  });

  it('say which object the API refused, or which kind it lacks', async () => {
    for (const [manifests, pattern] of [
      [`${configMapYaml('bad')}dat: {}\n`, /configmaps\/bad.*\.dat: field not declared/],
      [`${configMapYaml('bad')}data: { pin: 123456 }\n`, /\.data\.pin: expected string\.$/],
      [configMapYaml('bad').replace('ConfigMap', 'Gadget'), /serves no Gadget in v1/],
    ]) {
      write(plugin('bad', { manifests }));
      assert.match((await expectExit(lab(), 1, ...APPLY)).findings[0].message, pattern);
    }
  });

  it('stay when they leave the file, until they are uninstalled by name', async () => {
    write({ ...greeter, spec: { ...greeter.spec, helm: { ...greeter.spec.helm, namespace: 'other' } } });
    assert.match(
      (await expectExit(lab(), 0, 'apply', '--dry-run')).plan.warnings.join(),
      /deleted.*the release greet\/greeter/,
    );
    write(greeter);
    assert.match((await expectExit(lab(), 0, ...APPLY)).next.join(), /--uninstall marks/);
    assert.equal((await expectExit(lab(), 2, ...APPLY, '--uninstall', 'greeter')).code, 'FIELD_CONFLICT');
    write();
    assert.match((await expectExit(lab(), 2, ...APPLY, '--uninstall', 'mark')).findings[0].remedy, /marks/);

    await expectExit(lab(), 0, ...APPLY, ...['marks', 'greeter', 'bad'].flatMap((name) => ['--uninstall', name]));
    assert.deepEqual([await greeting(), await marksIn(lab())], ['', []]);
    assert.doesNotMatch(await lab().kubectl(['get', 'configmaps', '-A', '-o', 'name']), /refloat-plugin/);
  });
});
