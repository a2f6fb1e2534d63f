# Chromium, code-server with its own Node, and the extension's packages, for tests/vscode.
if ! command -v chromium >/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi

code_server="$HME_LS_CI_CACHE/code-server-4.114"
if [ ! -x "$code_server/bin/code-server" ]; then
    micromamba create --quiet --yes --prefix "$code_server" --channel conda-forge code-server=4.114
fi
# Last, so that its Node and libraries' tools replace nothing that other tests use.
export PATH="$PATH:$code_server/bin"

PATH="$code_server/bin:$PATH" npm --prefix clients/vscode ci --ignore-scripts --no-audit --no-fund \
    --no-update-notifier
