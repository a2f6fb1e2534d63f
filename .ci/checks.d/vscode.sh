# The extension's types, lint and format.
npm --prefix clients/vscode --no-update-notifier run check

if grep -q '"resolved"' clients/vscode/package-lock.json; then
    echo "clients/vscode/package-lock.json names a registry; see its .npmrc." >&2
    exit 1
fi
