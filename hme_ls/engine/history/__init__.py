"""The past of one entry: tracing it through its changes, and going back."""
