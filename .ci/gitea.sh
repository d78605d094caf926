#!/bin/sh
# Get conda-forge's Gitea for the tests, which serve it themselves on loopback. Needs micromamba.
set -eu

home="${XDG_CACHE_HOME:-$HOME/.cache}/walkcensus/gitea"

if ! "$home/bin/gitea" --version >/dev/null 2>&1; then
    rm -rf "$home"
    micromamba create --quiet --yes --prefix "$home" --channel conda-forge gitea
fi
