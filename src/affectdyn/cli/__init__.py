"""The command line. Commands import the library only when they run, so that help is quick."""

import sys
from collections.abc import Sequence

from affectdyn.errors import AffectdynError


def main(arguments: Sequence[str] | None = None) -> int:
    from affectdyn.cli.app import app

    try:
        app(arguments, result_action="return_value")
    except AffectdynError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0
