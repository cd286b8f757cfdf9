// What the controller's benchmark runs in place of the workflows, which would need 750 hosts.
export const apply = async () => ({
  outcome: 'done',
  code: 'OK',
  summary: 'Nothing was done.',
  findings: [],
  next: [],
});

export const monitorCluster = () => new Promise(() => {});
