"""How clients reach the method table: connections, the daemon and the forwarder.

Every client spawns a forwarder, so its start-up time is the product's. The modules it loads
(`wire`, `stdio`, `endpoint`, `dial`, `ledger`, `forwarder`) use the standard library only, and
prefer its C modules (`_socket`, `_thread`) to wrappers that take longer to import than attaching
does. That is also why they quote some annotations, and why this file imports nothing.
"""
