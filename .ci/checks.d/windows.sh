scripts/test-windows
