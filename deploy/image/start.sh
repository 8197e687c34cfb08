# Numba ignores a cache that it cannot write to, so the compiled kernels are copied to where it can.
set -e
cp -R /opt/kernels/. "$NUMBA_CACHE_DIR"
exec upsilon "$@"
