#!/bin/sh
# Runs as root in a lab host: the last that its units and static pods said.
#   logs.sh LINES
for unit in kubelet containerd etcd; do
  systemctl --quiet is-enabled $unit 2>/dev/null || continue
  echo "--- $unit: $(systemctl is-active $unit)"
  journalctl --quiet --unit $unit --lines "$1" --output cat | cut -c -300
done
for manifest in /etc/kubernetes/manifests/*.yaml; do
  [ -e "$manifest" ] || continue
  name=$(basename "$manifest" .yaml)
  # shellcheck disable=SC2012 # The kubelet chose these names.
  log=$(ls -t /var/log/pods/kube-system_"$name"-*/"$name"/*.log 2>/dev/null | head -n 1)
  echo "--- $name: ${log:-no log}"
  [ -z "$log" ] || tail -n "$1" "$log" | cut -d ' ' -f 4- | cut -c -300
done
