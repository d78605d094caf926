#!/bin/sh
# Get Debian's MediaWiki for the tests, which serve it themselves on loopback.
# The package is unpacked, not installed, since installing it would bring a system web server.
set -eu

home="${XDG_CACHE_HOME:-$HOME/.cache}/walkcensus/mediawiki"
[ "$(id -u)" = 0 ] && root= || root=sudo
php="php-cli php-intl php-mbstring php-sqlite3 php-xml"

if dpkg -s $php >/dev/null 2>&1 && [ -f "$home/usr/share/mediawiki/api.php" ]; then
    exit 0
fi

$root apt-get update -qq
$root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $php

mkdir -p "$(dirname "$home")"
work=$(mktemp -d "$home.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq mediawiki mediawiki-classes
for package in *.deb; do
    dpkg-deb --extract "$package" files
done
rm -rf "$home"
mv files "$home"
