#!/bin/sh
# Builds the guest's Debian in the folder $1, once. The guest has no network, so all that it needs goes in here.
set -eu
root=$1/base
[ -e "$root.done" ] && exit
rm -rf "$root"
debootstrap --variant=minbase \
    --include=systemd-sysv,udev,dbus,kmod,procps,inotify-tools,tzdata,linux-image-amd64,qemu-guest-agent,python3-venv,sqlite3,mosquitto,mosquitto-clients \
    bookworm "$root"
rm -f "$root"/var/cache/apt/archives/*.deb
touch "$root.done"
