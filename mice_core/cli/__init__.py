"""The command line. Nothing heavy is imported until the arguments are known to be sound."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from mice_core.cli.arguments import app_parser, run_parser
from mice_core.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if words[:1] == ["run"]:
            options = run_parser().parse_args(words[1:])
            from mice_core.cli.run import run

            run(options)
        else:
            options = app_parser().parse_args(words)
            from mice_core.cli.launcher import launch

            launch(options)
    except InputError as error:
        print(f"mice-workbench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mice-workbench: interrupted.", file=sys.stderr)
        return 130
    return 0
