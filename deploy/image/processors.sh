# numba keeps compiled kernels under the exact name and features of a processor, so those of the builder would serve
# almost no node. The image holds them for broad classes instead, and each process takes the best that it can run.

has_flags() {
    for flag; do
        grep -qw -m1 "$flag" /proc/cpuinfo || return 1
    done
}

# The classes that this processor belongs to, best first. In "native", numba compiles for the processor itself.
runnable_classes() {
    if has_flags avx2 bmi1 bmi2 f16c fma abm movbe; then
        if has_flags avx512f avx512bw avx512cd avx512dq avx512vl avx512_vnni; then
            echo avx512
        fi
        echo avx2
    else
        echo native
    fi
}

compile_for() {
    case $1 in
    avx512) export NUMBA_CPU_NAME=x86-64-v4 NUMBA_CPU_FEATURES=+avx512vnni ;;
    avx2) export NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=+avx2 ;;
    esac
}
