# The DSH runtime and its sandbox for tests/dsh; the plugin's checkers, and pnpm to install it.
command -v bwrap >/dev/null || install_packages bubblewrap
command -v npm >/dev/null || install_packages npm

[ -x .venv/bin/python ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check -e '.[dsh-tests]'

npm --prefix clients/dsh ci --ignore-scripts --no-audit --no-fund --no-update-notifier
export PATH="$PATH:$PWD/clients/dsh/node_modules/.bin"
