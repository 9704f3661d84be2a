#!/bin/sh
# Installs stomata-agent as a service on JetPack 6 or 7, Raspberry Pi OS or Debian. Run it as root, from a checkout.
# Running it again upgrades, and keeps the config, the udev rules and the data.
# ONNXRUNTIME=FILE-OR-URL names an onnxruntime-gpu wheel to use on a Jetson, in this and later runs.
# PAGE=network or PAGE=local answers the question whether a phone may reach the page.
set -eu
umask 022

checkout=$(dirname "$(readlink -f "$0")")
venv=/opt/stomata
chosen=$venv/chosen-onnxruntime
config=/etc/stomata/config.toml
rules=/etc/udev/rules.d/70-stomata.rules
python=/usr/bin/python3
release=/etc/nv_tegra_release

say() { echo "==> $*"; }
fail() { echo "Error: $*" >&2; exit 1; }
pip() { "$venv/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }
booted() { [ -d /run/systemd/system ] && ! systemd-detect-virt --quiet --chroot; }

check_the_system() {
    [ "$(id -u)" = 0 ] || fail "run this as root: sudo $0"
    case ${PAGE:-local} in network | local) ;; *) fail "PAGE must be network or local" ;; esac
    command -v systemctl > /dev/null || fail "the service needs systemd"
    [ "$(getconf LONG_BIT)" = 64 ] || fail "onnxruntime needs a 64-bit system; flash the 64-bit image"
    if ! "$python" -c 'import ensurepip' 2> /dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qqy python3-venv
    fi
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "Python 3.10 is needed, which comes with JetPack 6 or Debian 12; this is $("$python" --version)"
}

# As JetPack 6.0 has. The wheels for JetPack 6 need version 9.
has_only_cudnn_8() {
    libraries=$(ldconfig -p)
    case $libraries in
        *libcudnn.so.9*) false ;;
        *libcudnn.so.8*) true ;;
        *) false ;;
    esac
}

# Prints where this Jetson's onnxruntime-gpu comes from, and nothing if there is none for this machine.
jetson_index() {
    [ -e $release ] || return 0
    case $(head -n 1 $release) in
        "# R36 "*) has_only_cudnn_8 || echo https://pypi.jetson-ai-lab.io/jp6/cu126 ;;
        "# R38 "* | "# R39 "*) echo https://pypi.jetson-ai-lab.io/sbsa/cu130 ;;
        *) [ -n "${ONNXRUNTIME:-}" ] || [ -d "$chosen" ] ||
            fail "this JetPack is neither 6 nor 7; name a wheel for it with ONNXRUNTIME=" ;;
    esac
}

add_the_user() {
    id stomata > /dev/null 2>&1 ||
        useradd --system --user-group --home-dir /var/lib/stomata --shell /usr/sbin/nologin stomata
    for group in video render; do  # the unit does not start unless both exist
        groupadd --force --system $group
        usermod --append --groups $group stomata
    done
    install -d -m 750 -o stomata -g stomata /var/lib/stomata
}

install_the_gpu_runtime() {
    rm -rf "$venv/download"
    if [ -n "${ONNXRUNTIME:-}" ]; then
        pip download --no-deps --dest "$venv/download" "$ONNXRUNTIME"
        rm -rf "$chosen" && mv "$venv/download" "$chosen"
    fi
    if [ -d "$chosen" ]; then
        wheels=$chosen
    elif [ -n "$index" ]; then
        wheels=$venv/download
        set -- download --no-deps --only-binary :all: --dest "$wheels" --index-url "$index" onnxruntime-gpu
        # The index also offers PyPI's wheels, which may be newer but have no TensorRT. They are tagged manylinux.
        pip "$@" --platform "linux_$(uname -m)" 2> /dev/null || pip "$@" ||
            fail "no onnxruntime-gpu from $index; name a wheel for this JetPack with ONNXRUNTIME="
    elif [ -e $release ]; then
        say "JetPack 6.0 cannot load a current onnxruntime-gpu, so the build for the CPU is installed"
        wheels=$venv/download
        pip download --no-deps --dest "$wheels" 'onnxruntime>=1.23'
    else
        return 0
    fi
    pip uninstall --yes onnxruntime onnxruntime-gpu 2> /dev/null  # the two share one folder
    pip install "$wheels"/*.whl
    rm -rf "$venv/download"
}

install_the_program() {
    # An environment does not outlive the version of Python that made it.
    pip --version > /dev/null 2>&1 || "$python" -m venv --clear "$venv"
    pip install "$checkout"
    install_the_gpu_runtime
    # Without -I, Python would take the package from the checkout, and leave root's caches there.
    "$venv/bin/python" -I -c 'import agent.daemon.wiring, agent.worker.server'
    ln -sf "$venv/bin/stomata" /usr/local/bin/stomata
}

write_a_first_config() {
    first_time=
    [ -e $config ] && return
    first_time=yes
    # Fresh boards share a host name, and two devices must not share an id.
    device=$(uname -n | tr -cd 'A-Za-z0-9_-' | cut -c -40)-$(cut -c -4 /proc/sys/kernel/random/uuid)
    set -- /dev/v4l/by-path/*-usb-*-video-index0
    [ -e "$1" ] || set -- /dev/v4l/by-path/YOUR-PORT-video-index0
    mkdir -p "$(dirname $config)"
    sed -e '/^# Copy to/d' -e "s|^device_id = \"[^\"]*\"|device_id = \"$device\"|" -e "s|^source = .*|source = \"$1\"|" \
        "$checkout/firmware_config/config.example.toml" > $config
    say "Wrote $config for the device $device and the camera $1"
}

wants_the_page_on_the_network() {
    case ${PAGE:-} in
        network) return 0 ;;
        local) return 1 ;;
    esac
    [ "$first_time" ] && [ -t 0 ] || return 1
    printf 'Put the page on this network, with a password, so that a phone can do the rest? [y/N] '
    read -r answer && case $answer in [Yy]*) true ;; *) false ;; esac
}

set_up_the_page() {
    # The page replaces the config as a whole, which takes the folder too. Other files in it keep their owners.
    chown --no-dereference stomata: "$(dirname $config)" $config
    if wants_the_page_on_the_network; then
        page=$(runuser -u stomata -- "$venv/bin/python" -I -m agent.settings.network $config)
    else
        page="Which machines may reach the page is unchanged; \`sudo PAGE=network $0\` opens it to a phone"
    fi
}

install_the_service() {
    [ -e $rules ] || install -D -m 644 "$checkout/firmware_config/udev/70-stomata.rules" $rules
    install -m 644 "$checkout/systemd/stomata.service" /etc/systemd/system/
    systemctl --quiet enable stomata
    sync  # boards are often unplugged as soon as this ends
    booted || return 0
    udevadm control --reload
    udevadm trigger --subsystem-match=usb --subsystem-match=gpio
    systemctl daemon-reload
    systemctl restart stomata || fail "the service did not start; \`sudo stomata doctor\` says why"
}

check_the_system
index=$(jetson_index)
add_the_user
if booted && systemctl --quiet is-active stomata; then
    say "Stopping the service while its files change"
    systemctl stop stomata
    trap 'systemctl --no-block start stomata' EXIT  # a failed download must not end the measuring
fi
say "Installing into $venv"
install_the_program
write_a_first_config
set_up_the_page
install_the_service
[ ! -e $release ] || say "$("$venv/bin/python" -I -m agent.doctor.runtime)"
say "Installed. \`sudo stomata doctor\` checks the camera, the broker and the accelerator"
say "$page"
