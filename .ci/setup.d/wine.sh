# Wine, for scripts/test-windows.
if ! command -v wine >/dev/null || ! command -v ld >/dev/null; then
    install_packages wine wine64 binutils
fi
