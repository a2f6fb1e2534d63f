"""Every operation on memory, written once for all dialects. It knows no protocol and no client."""
