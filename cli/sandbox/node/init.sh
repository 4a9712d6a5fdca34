#!/bin/sh
# Process 1 of the node. It sets up the network and then collects orphans. When it ends, every pod ends.
set -eu
# The variables come from config.ts.
# shellcheck disable=SC2154
busybox hostname "$NODE_NAME"
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --make-rshared /

# There is no default route and no link to the machine, so nothing here can reach past the node.
busybox ip link set lo up
busybox ip link add "$BRIDGE" type bridge
# Left alone, a bridge takes the address of one of its pods, and changes it as they come and go.
busybox ip link set "$BRIDGE" address 02:00:00:00:00:01 up
busybox ip address add "$NODE_ADDRESS/24" dev "$BRIDGE"
busybox ip route add "$SERVICE_RANGE" dev "$BRIDGE"
echo 1 >/proc/sys/net/ipv4/ip_forward

# The kubelet asks nobody for credentials, so pods must not reach it.
nft -f - <<RULES
table ip slipway {
  chain input {
    type filter hook input priority 0
    iifname "$BRIDGE" tcp dport 10250 drop
  }
}
RULES

touch /run/slipway-ready
while :; do busybox sleep 86400 || :; done
