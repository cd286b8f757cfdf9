#!/bin/sh
# Prints "name value" lines about a host that may be in no cluster, and changes nothing.

# From version 2 containerd tells the kubelet its cgroup driver. Before, the two must be set alike.
inspect_runtime() {
  if runtime_works; then
    fact runtime working
    containerd --version 2>/dev/null | grep -Eq ' v?1\.[0-9]+\.' || return 0
    if containerd config dump 2>/dev/null | grep -q 'SystemdCgroup = true'; then driver=systemd; else driver=cgroupfs; fi
    fact cgroupDriver $driver
  elif command -v containerd >/dev/null; then
    fact runtime stopped
  else
    fact runtime absent
  fi
}

# inspect_node ADDRESS
inspect_node() {
  inspect "$1"
  survey_blank
  fact kubectl "$(kubectl version --client 2>/dev/null | head -n 1)"
  for program in kubeadm kubelet kubectl; do fact "${program}Path" "$(command -v $program || true)"; done
  for folder in /var/lib/rancher/rke2/agent /var/lib/rancher/k3s/agent; do [ ! -d $folder ] || fact trace $folder; done
  inspect_runtime
}
