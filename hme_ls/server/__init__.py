"""How clients reach the method table: connections, the daemon and the forwarder.

Every client starts a forwarder, a hook or a command, so their start-up time is the product's. The
modules that they load (`wire`, `stdio`, `endpoint`, `dial`, `replay`, `forwarder`, `client`) use
the standard library only, and do not import `typing`, which takes longer than attaching does.
"""
