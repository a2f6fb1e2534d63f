# The newest Python, for .ci/checks.d/versions.sh.
if [ ! -x "$HME_LS_CI_CACHE/python-3.15/bin/python" ]; then
    micromamba create --quiet --yes --prefix "$HME_LS_CI_CACHE/python-3.15" \
        --channel conda-forge python=3.15
fi

# PyStemmer has no wheel for it, so it is built against Debian's library.
if [ ! -e /usr/include/libstemmer.h ] || ! command -v gcc >/dev/null; then
    install_packages libstemmer-dev gcc libc6-dev
fi
export PYSTEMMER_SYSTEM_LIBSTEMMER=1
