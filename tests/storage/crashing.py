"""Run one request in another process, which dies at its Nth change to the file system."""

import itertools
import os

from tests.support.embedded import Embedded
from tests.support.forking import processes

KILLED = 137


def crash(settings, method, params, step):
    """Whether the request was killed, or else ended before that step."""
    arguments = os.environ["HOME"], settings, method, params, step
    process = processes.Process(target=_run, args=arguments)
    process.start()
    process.join()
    assert process.exitcode in (0, KILLED)
    return process.exitcode == KILLED


def _run(home, settings, method, params, step):
    os.environ.update(HOME=home, USERPROFILE=home)
    memory = Embedded(os.path.join(os.path.dirname(home), "workspace"), settings)
    memory.entries()
    steps = itertools.count()

    def deadly(function):
        def call(*arguments, **options):
            if next(steps) == step:
                os._exit(KILLED)
            return function(*arguments, **options)

        return call

    for name in ("fsync", "replace", "unlink"):
        setattr(os, name, deadly(getattr(os, name)))
    memory.call(method, **params)
    os._exit(0)
