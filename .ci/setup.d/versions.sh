# The newest Python, for .ci/checks.d/versions.sh.
if [ ! -x "$HME_LS_CI_CACHE/python-3.15/bin/python" ]; then
    micromamba create --quiet --yes --prefix "$HME_LS_CI_CACHE/python-3.15" \
        --channel conda-forge python=3.15
fi

# PyStemmer has no wheel for it, so it is built against Debian's library.
if [ ! -e /usr/include/libstemmer.h ] || ! command -v gcc >/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends libstemmer-dev gcc libc6-dev >/dev/null
fi
export PYSTEMMER_SYSTEM_LIBSTEMMER=1
