"""Which stores a folder has, and the workspace: one consistent view of them."""
