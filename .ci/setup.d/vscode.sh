# Chromium, code-server with its own Node, and the extension's packages, for tests/vscode.
if ! command -v chromium >/dev/null; then
    install_packages chromium fonts-dejavu-core
fi

code_server="$HME_LS_CI_CACHE/code-server-4.114"
if [ ! -x "$code_server/bin/code-server" ]; then
    micromamba create --quiet --yes --prefix "$code_server" --channel conda-forge code-server=4.114
fi
# Last, so that its Node and libraries' tools replace nothing that other tests use.
export PATH="$PATH:$code_server/bin"

PATH="$code_server/bin:$PATH" npm --prefix clients/vscode ci --ignore-scripts --no-audit --no-fund \
    --no-update-notifier
