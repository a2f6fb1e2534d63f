# Codex CLI and Gemini CLI for tests/hosts, from their makers' npm packages. They are only
# unpacked here: the tests run them, inside a network namespace that has only loopback.
codex_version=0.177.4
gemini_version=0.72.0
agents="$HME_LS_CI_CACHE/codex-$codex_version-gemini-$gemini_version"

command -v bwrap >/dev/null || install_packages bubblewrap
command -v npm >/dev/null || install_packages npm

if [ ! -e "$agents/installed" ]; then
    mkdir -p "$agents"
    npm install --prefix "$agents" --ignore-scripts --no-audit --no-fund --no-update-notifier \
        "@openai/codex@$codex_version" "@google/gemini-cli@$gemini_version"
    touch "$agents/installed"
fi

# Not PATH: the tests must never take a client that was already on the machine.
export HME_LS_TEST_AGENTS="$agents/node_modules/.bin"
