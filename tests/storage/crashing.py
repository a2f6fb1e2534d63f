"""Run one request, and die at the Nth change to the file system, as if killed.

Usage: python -m tests.storage.crashing WORKSPACE SETTINGS METHOD PARAMS N
"""

import itertools
import json
import os
import sys

from tests.support.embedded import Embedded

KILLED = 137


def die_at(step):
    steps = itertools.count()

    def deadly(function):
        def call(*arguments, **options):
            if next(steps) == step:
                os._exit(KILLED)
            return function(*arguments, **options)

        return call

    for name in ("fsync", "replace", "unlink"):
        setattr(os, name, deadly(getattr(os, name)))


if __name__ == "__main__":
    workspace, settings, method, params, step = sys.argv[1:]
    memory = Embedded(workspace, json.loads(settings))
    memory.entries()
    die_at(int(step))
    memory.call(method, **json.loads(params))
    os._exit(0)
