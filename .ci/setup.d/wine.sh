# Wine, for scripts/test-windows.
if ! command -v wine >/dev/null || ! command -v ld >/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends wine wine64 binutils >/dev/null
fi
