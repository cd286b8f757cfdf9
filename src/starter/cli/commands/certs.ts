import type { Command } from 'commander';
import { DEFAULT_NOTICE } from '../../../model/certificates/inventory.js';
import { RefloatError } from '../../../model/errors.js';
import { withChangeFlags, withFile, withOutput, type CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { duration, wholeNumber } from '../flags/values.js';
import { running } from '../operations/action.js';
import { emit } from '../output.js';

async function check(cluster: string | undefined, flags: CommonFlags & { within: string }): Promise<void> {
  const [{ loadTarget }, { prepareSshAccess }, { checkCertificates }, { renderCertificates }] = await Promise.all([
    import('../../../activities/local/documents.js'),
    import('../ssh-prompts.js'),
    import('../../../activities/certificates/check.js'),
    import('../views/certificates.js'),
  ]);
  const target = await loadTarget(flags.file, cluster);
  if (target.hosted) {
    const message = `${target.name} is a HostedCluster, whose certificates are on no host.`;
    throw new RefloatError({
      code: 'NOT_SUPPORTED',
      message,
      remedy: 'Its controller renews them. Each Secret says when, in refloat.dev/renew-at.',
    });
  }
  await prepareSshAccess([...target.hosts, ...target.workers]);
  const report = await checkCertificates(target, flags.within);
  emit(flags, report, renderCertificates(report));
  process.exitCode = report.ok ? 0 : 1;
}

export function register(program: Command): void {
  const certs = program.command('certs').description("check and renew the cluster's certificates");

  const checking = withOutput(withFile(certs.command('check')))
    .description('show when each certificate ends, even while the cluster is down')
    .argument('[cluster]', 'needed when the file has several')
    .option('--within <duration>', 'count a certificate that ends this soon as a problem', duration, DEFAULT_NOTICE)
    .action(check);
  withExamples(checking, 'refloat certs check', 'refloat certs check --within 90d -o json').addHelpText(
    'after',
    '\nExit codes: 0 all is well, 1 a certificate needs seeing to or a server could not be looked at.',
  );

  const renewing = withChangeFlags(certs.command('renew'))
    .description('renew the certificates of etcd or Kubernetes, before they expire or after')
    .argument('[cluster]', 'needed when the file has several')
    .option(
      '--within <duration>',
      `kubeadm: renew a kubelet's if it ends this soon (default: ${DEFAULT_NOTICE})`,
      duration,
    )
    .option('--worker-batch <count>', 'how many workers restart at once (default: 10)', wholeNumber)
    .action(running('certsRenew'));
  withExamples(renewing, 'refloat certs renew', 'refloat certs renew --dry-run');
}
