"""Printing figures, and holding them against targets."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, padded so that it also reads well as it is."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print(f"| {' | '.join(map(str.ljust, row, widths))} |")
    print(flush=True)


class Targets:
    """`status` is what `main` returns: 1 once a target is missed."""

    def __init__(self) -> None:
        self.status = 0

    def at_most(self, what: str, value: float, limit: float) -> None:
        self.holds(f"{what} is {value:,.2f}; the target is at most {limit:,g}", value <= limit)

    def at_least(self, what: str, value: float, limit: float) -> None:
        self.holds(f"{what} is {value:,.2f}; the target is at least {limit:,g}", value >= limit)

    def holds(self, claim: str, met: bool) -> None:
        print(f"- {'Met' if met else 'MISSED'}: {claim}", flush=True)
        self.status |= not met
