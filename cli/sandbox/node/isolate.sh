#!/bin/sh
# Makes the node's namespaces, and holds them. Runs as the machine's root, in a mount namespace of its own.
# Usage: isolate.sh FIRST_ID DATA DEBIAN PROGRAM...
set -eu
first_id=$1 data=$2 debian=$3
shift 3

# The node's root is nobody to the machine, and cannot pass through a home folder. So all it needs is bound below /run.
mount -t tmpfs -o "mode=755,uid=$first_id,gid=$first_id" tmpfs /run
mkdir -p /run/slipway/bin /run/slipway/data /run/slipway/debian
cp "$(dirname "$0")/init.sh" /run/slipway/
chmod 644 /run/slipway/init.sh
mount --bind "$data" /run/slipway/data
mount --bind -o ro "$debian" /run/slipway/debian
for program; do
  touch "/run/slipway/bin/${program##*/}"
  mount --bind -o ro "$program" "/run/slipway/bin/${program##*/}"
done
cd /
for folder in var/lib var/log tmp; do
  mount --bind "/run/slipway/data/${folder##*/}" "/$folder"
done

# Under systemd-resolved this is a link into /run.
resolv=$(readlink -m /etc/resolv.conf)
case $resolv in /run/*) install -D /dev/null "$resolv" ;; esac
mount --bind /run/slipway/data/config/resolv.conf "$resolv"

# Only a process outside a user namespace can give it a range of ids.
(
  while [ "$(readlink /proc/$$/ns/user)" = "$(readlink /proc/self/ns/user)" ]; do sleep 0.02; done
  echo "0 $first_id 65536" >/proc/$$/uid_map
  echo "0 $first_id 65536" >/proc/$$/gid_map
) &
exec unshare --user --keep-caps sh -c '
  until grep -q . /proc/self/gid_map; do sleep 0.02; done
  exec setpriv --reuid 0 --regid 0 --clear-groups \
    unshare --net --mount --pid --uts --ipc --cgroup --mount-proc --kill-child sh /run/slipway/init.sh'
