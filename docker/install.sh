#!/bin/sh
# install.sh SOURCE ENVIRONMENT [EXTRAS]: graphcue with the CPU build of torch, in a new virtual environment.
set -eu
python3 -m venv "$2"
install="$2/bin/pip install --quiet --no-cache-dir"
$install 'torch==2.13.0+cpu' 2>/dev/null || $install 'torch==2.13.0' --index-url https://download.pytorch.org/whl/cpu
$install "$1${3:+[$3]}"
