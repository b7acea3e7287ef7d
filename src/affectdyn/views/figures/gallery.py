"""How a kind of fit declares its figures."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from typing import Any, TypeVar, cast

from affectdyn.errors import ModelError
from affectdyn.text import listed, quoted
from affectdyn.views.figures.canvas import Figure, finish

Method = TypeVar("Method", bound=Callable[..., Figure])


class Gallery:
    """The figures of one fit. Each method returns a matplotlib figure."""

    def __init__(self, fit: Any) -> None:
        self.fit = fit

    @property
    def names(self) -> list[str]:
        """The figures that apply to this fit."""
        methods = {name: x for kind in reversed(type(self).__mro__) for name, x in vars(kind).items()}
        found = [name for name, x in methods.items() if hasattr(x, "applies") and x.applies(self)]
        return sorted(found, key=lambda name: name not in ("series", "lag"))

    def _outcomes(self, outcome: str | None) -> list[int]:
        """The position of this outcome, or of all."""
        outcomes = list(self.fit.model.outcomes)
        return list(range(len(outcomes))) if outcome is None else [outcomes.index(pick(outcome, outcomes))]

    def __repr__(self) -> str:
        lines = {
            f"plot.{name}()": (getdoc(getattr(self, name)) or "").partition("\n")[0] for name in self.names
        }
        return "\n".join(f"{call:22}{meaning}" for call, meaning in lines.items())


def figure(
    needs: str = "", when: Callable[[Any], object] = lambda gallery: True
) -> Callable[[Method], Method]:
    """Mark a method as a figure, which applies `when` the fit has what it `needs`."""

    def mark(method: Method) -> Method:
        @wraps(method)
        def draw(gallery: Gallery, *args: Any, **keywords: Any) -> Figure:
            if not when(gallery):
                others = listed(gallery.names, limit=20) or "none"
                raise ModelError(f"plot.{method.__name__}() needs {needs}. This fit has: {others}.")
            return finish(method(gallery, *args, **keywords))

        draw.applies = when  # type: ignore[attr-defined]
        return cast(Method, draw)

    return mark


def pick(name: str, choices: list[str]) -> str:
    if name not in choices:
        raise ModelError(
            f"There is no {quoted(name)} to plot; choose among {listed(map(quoted, choices), limit=20)}."
        )
    return name
