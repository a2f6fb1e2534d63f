# The DSH plugin's types, lint and format.
npm --prefix clients/dsh --no-update-notifier run check

if grep -q '"resolved"' clients/dsh/package-lock.json; then
    echo "clients/dsh/package-lock.json names a registry; see its .npmrc." >&2
    exit 1
fi
