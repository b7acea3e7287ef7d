"""The `explore` command."""

from importlib.util import find_spec
from typing import Annotated

from cyclopts import Parameter, validators

from affectdyn.errors import AffectdynError


def explore(
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 0,
    browser: bool = True,
) -> None:
    """Play with the models, or analyse a file, in the browser. No data leave this computer.

    Parameters
    ----------
    port
        The port on 127.0.0.1. By default, any free one.
    browser
        Open the page in the browser.
    """
    if find_spec("shiny") is None:
        raise AffectdynError(
            'The explorer needs Shiny. In the folder of affectdyn, run: pip install ".[explorer]"'
        )
    import socket
    import webbrowser
    from contextlib import suppress

    import uvicorn

    from affectdyn.explorer.app import HOST, build_app

    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise AffectdynError(
            f"Port {port} is taken or not allowed; choose another, or leave --port out."
        ) from error
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    server = uvicorn.Server(uvicorn.Config(build_app(), log_level="warning"))
    print(f"The explorer is at {address} (Ctrl-C stops it).", flush=True)
    if browser:
        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        server.run([listener])
