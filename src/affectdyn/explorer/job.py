"""A fit that runs beside the browser's session, so that the page stays alive."""

from dataclasses import dataclass, field
from time import monotonic

from affectdyn.explorer.recipe import Recipe
from affectdyn.views.report.page import chapters_of, render, report_html

STAGES = ("Fitting the model", "Testing the result", "Drawing the report")


@dataclass
class Job:
    recipe: Recipe
    stage: int = 0
    answer: str = ""
    report: str = ""
    began: float = field(default_factory=monotonic)

    def run(self) -> None:
        chapters = chapters_of(self.recipe.fit(), self.recipe.seed)
        self.stage = 1
        self.answer = render("card.html", warnings=chapters.warnings(), findings=chapters.findings())
        self.stage = 2
        self.report = report_html(chapters)

    def status(self) -> str:
        return (
            f"Step {self.stage + 1} of {len(STAGES)}: {STAGES[self.stage]} ({monotonic() - self.began:.0f} s)"
        )
