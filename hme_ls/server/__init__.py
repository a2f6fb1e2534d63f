"""How clients reach the method table: connections, the daemon and the forwarder.

Every client starts a forwarder, a hook or a command, so their start-up time is the product's. The
modules that they load (`wire`, `stdio`, `endpoint`, `sandbox`, `dial`, `replay`, `forwarder`,
`hook`, `client`) use the standard library only, and not `typing`, which is slow to load.
"""
