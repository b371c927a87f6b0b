"""The converting process. It reports in JSON lines: `done`, as a share, or `refused`, with the reason."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

from pressrun.core.errors import BadInput

MOST_MEMORY = 4 * 1024**3


def main(converter: str, source: str, result: str) -> None:
    # The libraries print too, so the reports get the real standard output to themselves.
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    if sys.platform == "linux":
        import resource

        os.nice(10)
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))

    def report(**facts: object) -> None:
        print(json.dumps(facts), file=reports, flush=True)

    try:
        module = import_module(f"{__package__}.{converter}")
        module.convert(Path(source), Path(result), lambda done: report(done=done))
    except BadInput as problem:
        report(refused=problem.message)
    else:
        report(done=1)


main(*sys.argv[1:])
