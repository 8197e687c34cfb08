#!/bin/sh
# Gets Chromium and promtool for the tests, which fetch Kafka, Redis and Prometheus themselves.
# The argument is the virtual environment's bin folder.
set -eu
bin=$(cd "$1" && pwd)

has() { command -v "$1" >/dev/null; }

get_chromium() {
    if [ "$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; then
        apt-get -qq update
        DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium-headless-shell >/dev/null
    else
        "$bin/playwright" install --only-shell chromium
    fi
}

# Unpacked, since installing the package would start a Prometheus service. With lists of its own, apt needs no root.
get_promtool() {
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    cd "$folder"
    mkdir partial
    set -- -qq -o Dir::State::Lists="$folder" -o Dir::Cache="$folder" -o APT::Sandbox::User="$(id -un)"
    apt-get "$@" update
    apt-get "$@" download '?or(?exact-name(prometheus),?exact-name(promtool))'  # newer releases package it apart
    for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
    mv unpacked/usr/bin/promtool "$bin"
}

has chromium-headless-shell || get_chromium
if ! has promtool && has apt-get; then get_promtool; fi
