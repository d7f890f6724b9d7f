#!/usr/bin/env bash
# The oldest Python that the runtime supports, for tests/test_packaging.py.
set -euo pipefail
prefix=$(python -c 'import sys; print(sys.prefix)')
if ! python3.10 -V >/dev/null 2>&1; then
    found=$(ls -d "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.10*/bin/python3.10 2>/dev/null | head -1 || true)
    if [ -z "$found" ]; then
        micromamba create -q -y -p "$prefix/python3.10" -c conda-forge python=3.10
        found="$prefix/python3.10/bin/python3.10"
    fi
    ln -sf "$found" "$prefix/bin/python3.10"
fi
