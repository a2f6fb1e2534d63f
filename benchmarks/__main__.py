"""Time hme-ls through its real interfaces, beside its peers, on generated stores."""

import argparse
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterator

import psutil

from benchmarks import (
    citations,
    cold,
    dsh,
    editing,
    fairness,
    features,
    footprint,
    hosts,
    meaning,
    pages,
    report,
    sidecar,
)
from benchmarks.client import Failure
from benchmarks.figures import Gap, Result, Results
from benchmarks.rig import Rig, scratch

Benchmark = Callable[[Rig], Results]

BENCHMARKS: dict[str, Benchmark] = {
    benchmark.__name__.replace("_", "-"): benchmark
    for benchmark in [
        sidecar.recall,
        sidecar.recall_large,
        sidecar.write,
        sidecar.growth,
        editing.editing,
        editing.editing_one_large_file,
        editing.renaming,
        sidecar.attach,
        cold.cold,
        cold.cold_recall,
        cold.large_note,
        fairness.fairness,
        footprint.memory,
        features.methods,
        features.tools,
        features.mcp,
        features.commands,
        features.language,
        dsh.dsh,
        dsh.reminders,
        dsh.own_edit,
        meaning.recall_by_meaning,
        meaning.cold_meaning,
        meaning.beside_the_model,
        hosts.hook,
        hosts.many_projects,
        citations.check,
        citations.check_large,
    ]
}
ONLY_BY_NAME = {"check-large"}
"""It spends minutes on making its repository."""


def measure(names: list[str], options: argparse.Namespace) -> Iterator[Result]:
    for name in names:
        start = time.monotonic()
        try:
            with scratch(options.seed, options.marksman, options.previous) as rig:
                yield from BENCHMARKS[name](rig)
        except (Failure, OSError) as failure:
            yield Gap(name, str(failure), is_failure=True)
        print(f"({name}: {time.monotonic() - start:.0f} s)", file=sys.stderr)


def machine() -> str:
    memory, load = psutil.virtual_memory().total / 2**30, psutil.getloadavg()[0]
    return (
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"Python {platform.python_version()} and a load average of {load:.1f} beforehand"
    )


def parse() -> argparse.Namespace:
    listing = [f"  {name:<24}{benchmark.__doc__}" for name, benchmark in BENCHMARKS.items()]
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(["benchmarks:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all but check-large")
    parser.add_argument("--seed", default="1", help="another seed gives other stores and queries")
    parser.add_argument("--marksman", default=shutil.which("marksman"), help="default: from PATH")
    parser.add_argument("--previous", metavar="PATH", help="the `hme-ls` of version 0.1")
    parser.add_argument(
        "--publish", action="store_true", help="rewrite the manual's figures, if no part fails"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    if options.publish and (options.names or not options.marksman):
        parser.error("--publish rewrites the whole page, so it takes no NAME and needs marksman")
    return options


def main() -> int:
    options = parse()
    usual = [name for name in BENCHMARKS if name not in ONLY_BY_NAME]
    run = report.Run(machine(), options.seed, [])
    for result in measure(options.names or usual, options):
        run.results.append(result)
        print(report.line(result), flush=True)
    has_failed = any(gap.is_failure for gap in run.of(Gap))
    if options.publish and not has_failed:
        pages.publish(run)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
