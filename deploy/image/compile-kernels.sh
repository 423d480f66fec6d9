#!/bin/sh
# Fills a folder with numba's cache for each class of processor. Compiling runs the kernels, so the builder can do
# only the classes that it belongs to.
set -eu
. "$(dirname "$0")/processors.sh"

for class in $(runnable_classes); do
    compile_for "$class"
    NUMBA_CACHE_DIR="$1/$class" python -c "from coloseek_engine.warmup import warm_up; warm_up()"
done
