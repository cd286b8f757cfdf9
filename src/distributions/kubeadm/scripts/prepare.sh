#!/bin/sh
# Makes a host ready for kubeadm. It sets a kernel value only where that is wrong, and leaves a working runtime alone.
runtime_config=/etc/containerd/config.toml

prepare_kernel() {
  for module in overlay br_netfilter; do
    [ -d /sys/module/$module ] || modprobe $module 2>/dev/null || echo "the kernel module $module could not be loaded"
  done
  mkdir -p /etc/modules-load.d /etc/sysctl.d
  printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/refloat-kubernetes.conf
  : >/etc/sysctl.d/90-refloat-kubernetes.conf
  for name in ipv4/ip_forward bridge/bridge-nf-call-iptables bridge/bridge-nf-call-ip6tables; do
    [ -e /proc/sys/net/$name ] || continue
    echo "net/$name = 1" >>/etc/sysctl.d/90-refloat-kubernetes.conf
    [ "$(cat /proc/sys/net/$name)" = 1 ] || echo 1 >/proc/sys/net/$name
  done
}

# write_unit NAME takes its [Service] section from the input.
write_unit() {
  ! has_unit "$1" || return 0
  {
    printf '# Written by "refloat apply".\n[Unit]\nDescription=%s\nStartLimitIntervalSec=0\n' "${1%.service}"
    printf 'Wants=network-online.target\nAfter=network-online.target %s\n\n[Service]\n' "${2:-}"
    cat
    printf 'Restart=always\nRestartSec=2\n\n[Install]\nWantedBy=multi-user.target\n'
  } >"/etc/systemd/system/$1"
}

write_kubelet_unit() {
  write_unit "$UNIT" containerd.service <<UNIT
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=$KUBELET --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml \$KUBELET_KUBEADM_ARGS \$KUBELET_EXTRA_ARGS
UNIT
}

install_runtime() {
  [ -e "$STAGED/containerd.tar.gz" ] || return 0
  mkdir -p /opt/cni/bin
  tar --no-same-owner --no-overwrite-dir -xzf "$STAGED/cni-plugins.tgz" -C /opt/cni/bin
  tar --no-same-owner --no-overwrite-dir -xzf "$STAGED/containerd.tar.gz" -C /usr/local
  install_program runc /usr/local/sbin/runc
  write_unit containerd.service <<'UNIT'
ExecStart=/usr/local/bin/containerd
Type=notify
Delegate=yes
KillMode=process
LimitNPROC=infinity
TasksMax=infinity
OOMScoreAdjust=-999
UNIT
  rm "$STAGED/containerd.tar.gz" "$STAGED/cni-plugins.tgz"
}

# The format of version 2 is read by containerd 1 and 2 alike.
configure_runtime() {
  pause=$("$KUBEADM" config images list --kubernetes-version "v$VERSION" ${REPOSITORY:+--image-repository "$REPOSITORY"} | grep /pause:)
  mkdir -p "${runtime_config%/*}"
  [ ! -e $runtime_config ] || [ -e $runtime_config.before-refloat ] || cp -p $runtime_config $runtime_config.before-refloat
  cat >$runtime_config <<TOML
# Written by "refloat apply".
version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$pause"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = $SYSTEMD_CGROUP
TOML
}

runtime_is_down() { ! runtime_works; }

start_runtime() {
  if [ -n "$SETS_RUNTIME" ] || runtime_is_down; then
    [ -n "$SETS_RUNTIME" ] || configure_runtime
    systemctl restart containerd.service || die "$(UNIT=containerd.service unit_log)"
    wait_while runtime_is_down "containerd runs, but its CRI plugin does not: see journalctl -u containerd"
  fi
  [ ! -S /run/containerd/containerd.sock ] || systemctl enable --quiet --no-reload containerd.service
}

prepare_node() {
  install_program kubeadm "$KUBEADM"
  install_program kubelet "$KUBELET"
  install_program kubectl "$KUBECTL"
  install_runtime
  remove_if_empty "$STAGED"
  write_kubelet_unit
  [ ! -e "$FILE_SET/bundle" ] || place_files
  prepare_kernel
  systemctl daemon-reload
  start_runtime
}
