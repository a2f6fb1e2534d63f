"""DeepSeek Harness: installing the plugin, and reading the events that it sends."""
