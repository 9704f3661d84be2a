#!/bin/sh
# Makes the guest's disk in the folder $1: Debian, this checkout, and what install.sh makes of it in a chroot.
set -eu
checkout=$(git rev-parse --show-toplevel)
root=$1/root
"$checkout/tests/system/build-base.sh" "$1"
rm -rf "$root" "$1/disk.img"
cp -a "$1/base" "$root"

mkdir "$root/srv/checkout"
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" --null -T - -c | tar -C "$root/srv/checkout" -x
"$PYTHON" -m pip download --quiet --quiet --disable-pip-version-check --python-version 3.11 --only-binary :all: \
    --dest "$1/wheels" hatchling "$checkout"
cp -a "$1/wheels" "$root/srv/wheels"
printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' > "$root/etc/pip.conf"

echo '/dev/vda / ext4 defaults 0 1' > "$root/etc/fstab"
echo '127.0.0.1 localhost' > "$root/etc/hosts"
echo vivid > "$root/etc/modules-load.d/vivid.conf"
echo 'options vivid node_types=0x1 num_inputs=1 input_types=0' > "$root/etc/modprobe.d/vivid.conf"  # one webcam

mkdir "$root/srv/leaf"
"$PYTHON" -c 'import cv2, sys; from agent.simulation.leaf import Leaf
cv2.imwrite(sys.argv[1], Leaf(size=(800, 600)).photograph(0.5))' "$root/srv/leaf/leaf.png"

# The mount lasts only as long as this namespace.
unshare --mount --net env -i PATH=/usr/sbin:/usr/bin chroot "$root" \
    sh -c 'mount -t proc proc /proc && /srv/checkout/install.sh'
mkfs.ext4 -q -d "$root" "$1/disk.img" 3G
