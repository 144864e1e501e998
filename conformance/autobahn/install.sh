#!/bin/sh
# Installs the Autobahn test suite into the folder $1, unless it is there already.
set -eu
dir=$1
version=25.10.1

[ -e "$dir/installed-$version" ] && exit
if ! command -v micromamba >/dev/null; then
	echo "The Autobahn suite runs on Python 2.7, which is installed with micromamba, and that is missing." >&2
	echo "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
	exit 1
fi
echo "installing the Autobahn suite into $dir" >&2
rm -rf "$dir"
micromamba create --yes --quiet --prefix "$dir" --channel conda-forge python=2.7 pip
"$dir/bin/pip" install --quiet --no-python-version-warning "autobahntestsuite==$version"
touch "$dir/installed-$version"
