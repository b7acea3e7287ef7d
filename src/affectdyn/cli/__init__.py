"""The command line. Commands import the library only when they run, so that help is quick."""

import os
import sys
from collections.abc import Sequence

from affectdyn.errors import AffectdynError


def main(arguments: Sequence[str] | None = None) -> int:
    from affectdyn.cli.app import app

    try:
        app(arguments, result_action="return_value")
        sys.stdout.flush()
    except AffectdynError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as when piped into `head`; Python would complain again on closing the stream
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0
