#!/usr/bin/env bash
# Gradescope runs this once. Its image's Python is too old, so uv brings another.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"
if ! python3 -m pip --version || ! python3 -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")'; then
    apt-get update
    apt-get install -y python3-pip libseccomp2
fi
python3 -m pip install --quiet --target tools uv
UV_PYTHON_INSTALL_DIR="$PWD/python" tools/bin/uv venv --python @PYTHON@ env
tools/bin/uv pip install --python env --compile-bytecode -r source/requirements.txt@OPTIONS@
env/bin/python -m compileall -q source/package
