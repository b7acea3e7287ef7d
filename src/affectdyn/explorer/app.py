"""The explorer as a web application that serves this computer only."""

from typing import Any

from shiny import App, Inputs, ui
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from affectdyn.explorer import analyse, play

HOST = "127.0.0.1"
_ONLY_LOCAL = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
_STYLE = """
.pairs { display: grid; grid-template-columns: 1fr 1fr; gap: .4rem 1rem; }
.pairs > * { min-width: 0; }
.sidebar .shiny-input-container { margin-bottom: .3rem; width: 100%; }
#picture.recalculating, #progress.recalculating { opacity: 1; }
#lines { white-space: pre-wrap; }
iframe { border: 1px solid #ccc; height: 80vh; width: 100%; }
"""


def _page() -> Any:
    head = ui.head_content(
        ui.tags.meta({"http-equiv": "Content-Security-Policy", "content": _ONLY_LOCAL}),
        ui.tags.link(rel="icon", href="data:,"),
        ui.tags.style(_STYLE),
    )
    return ui.page_navbar(play.panel(), analyse.panel(), head, title="affectdyn", id="tab", lang="en")


def _server(input: Inputs) -> None:
    play.serve(input)
    analyse.serve(input)


def build_app() -> ASGIApp:
    """Loopback alone is no guard: any web page may open a socket to it, or point its own name there."""
    shiny = App(_page(), _server)

    async def own_pages_only(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if headers.get("origin") != f"http://{headers['host']}":
                return await send({"type": "websocket.close"})
        await shiny(scope, receive, send)

    return TrustedHostMiddleware(own_pages_only, allowed_hosts=[HOST, "localhost"])
