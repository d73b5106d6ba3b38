"""Timing, and writing results into the docs, so that each figure stands once and comes from a script."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parent.parent / "docs"
FIGURES = DOCS / "figures"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def publish(page: str, name: str, text: str) -> None:
    """Print `text`, and put it between <!-- name --> and <!-- end --> on a page of the docs."""
    print(text, flush=True)
    file = DOCS / "how-it-works" / page
    opening, closing = f"<!-- {name} -->\n", "<!-- end -->"
    before, rest = file.read_text("utf-8").split(opening)
    file.write_text(f"{before}{opening}{text}\n{rest[rest.index(closing) :]}", "utf-8")


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value < 1000 else f"{value:,.0f} s"


def timed(call: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    call()
    return clock() - start
