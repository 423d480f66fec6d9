#!/bin/sh
# `coloseek` in the image. numba reads only a cache that it can also write, and the root may be read-only, so the
# kernels are copied to /tmp. Any that the image lacks for this processor are compiled there.
set -eu
. /opt/coloseek/processors.sh

export NUMBA_CACHE_DIR=/tmp/kernels
for class in $(runnable_classes); do
    if [ -d "/opt/coloseek/kernels/$class" ]; then
        compile_for "$class"
        [ -d "$NUMBA_CACHE_DIR" ] || cp -R "/opt/coloseek/kernels/$class" "$NUMBA_CACHE_DIR"
        break
    fi
done
exec /opt/coloseek/venv/bin/coloseek "$@"
