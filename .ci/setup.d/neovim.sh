# Neovim, for tests/lsp.
neovim="$HME_LS_CI_CACHE/neovim-0.12"
if [ ! -x "$neovim/bin/nvim" ]; then
    micromamba create --quiet --yes --prefix "$neovim" --channel conda-forge nvim=0.12
fi
# Last, so that its libraries' tools replace nothing that other tests use.
export PATH="$PATH:$neovim/bin"
