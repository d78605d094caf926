#!/bin/sh
# Install the Debian packages that some tests need. They start PostgreSQL, Chromium and R themselves.
set -eu

packages="chromium postgresql r-cran-survey"
[ "$(id -u)" = 0 ] && root= || root=sudo

if ! dpkg -s $packages >/dev/null 2>&1; then
    $root apt-get update -qq
    $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
fi
