# The DSH runtime and its sandbox for tests/dsh; the plugin's checkers, and pnpm to install it.
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
missing="$(command -v bwrap >/dev/null || echo bubblewrap)$(command -v npm >/dev/null || echo ' npm')"
if [ -n "$missing" ]; then
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends $missing >/dev/null
fi

[ -x .venv/bin/python ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check -e '.[dsh-tests]'

npm --prefix clients/dsh ci --ignore-scripts --no-audit --no-fund --no-update-notifier
export PATH="$PATH:$PWD/clients/dsh/node_modules/.bin"
