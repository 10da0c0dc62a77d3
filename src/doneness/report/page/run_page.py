"""The page of one run: an index of its tasks, and a pack of attempts for each."""

from collections.abc import Iterator
from pathlib import Path

from doneness.core.attempt import Attempt
from doneness.core.messages import Json
from doneness.report import remarks, summary_text
from doneness.report.diagnostics import example_sort_key, is_silent_failure, last_words, places
from doneness.report.figures import TaskScore
from doneness.report.page.attempts import attempt_data
from doneness.report.page.document import write_document
from doneness.report.page.packs import Packs, Texts, temporary_packs
from doneness.report.results import Results
from doneness.report.summary import Summary
from doneness.report.words import printable

PAGE_NAME = "report.html"

_LONGEST_REASON = 200


def write_page(results: Results, summary: Summary, path: Path) -> None:
    with temporary_packs() as packs:
        indexer = _Indexer(results, summary, packs)
        tasks = [indexer.add(score) for score in summary.scores]
        write_document(
            path,
            template="run.html",
            values={
                "summary": summary,
                "example": indexer.example,
                "remarks": remarks,
                "is_silent_failure": is_silent_failure,
                "last_words": last_words,
            },
            index={
                "tasks": tasks,
                "k": summary.figures.k,
                "tables": {name: summary_text.place(summary, name) for name in summary.whole_rows},
            },
            packs=packs,
            scripts=("tasks", "task", "run"),
        )


class _Indexer:
    def __init__(self, results: Results, summary: Summary, packs: Packs) -> None:
        self.example: Attempt | None = None
        """The failure that the overview shows."""
        self._results, self._summary, self._packs = results, summary, packs

    def add(self, score: TaskScore) -> Json:
        """Write the task's pack, and return its entry in the index."""
        task = score.info.id
        initial_state = self._results.initial_state(task, records=False)
        schema = initial_state.baseline.schema if initial_state else {}
        verdicts = ["-"] * score.planned
        tags: dict[str, list[int]] = {}
        texts = Texts()

        def attempts() -> Iterator[tuple[str, Json]]:
            for one in self._results.attempts(task):
                verdicts.extend("-" * (one.index + 1 - len(verdicts)))
                verdicts[one.index] = one.verdict.status[0]
                data = attempt_data(
                    one,
                    results=self._results,
                    schema=schema,
                    writers=self._summary.writers,
                    texts=texts,
                )
                for tag in _tags(one, data["marks"]):
                    tags.setdefault(tag, []).append(one.index)
                if one.verdict.status == "fail":
                    self.example = max(self.example or one, one, key=example_sort_key)
                yield str(one.index), data

        pack = self._packs.attempts(attempts(), texts)
        instructions = initial_state.all_instructions if initial_state else ()
        return {
            "id": task,
            "domain": score.info.domain,
            "group": score.group,
            "passed": score.passed,
            "planned": score.planned,
            "verdicts": _without_spare_gaps("".join(verdicts), score.planned),
            "why": printable(score.first_reason[:_LONGEST_REASON]),
            "tags": tags,
            "pack": pack,
            "instructions": [self._packs.text(text) for text in instructions],
        }


def _without_spare_gaps(verdicts: str, planned: int) -> str:
    """Another tool may number from 1, or skip numbers. A space marks a number that is not used."""
    return verdicts.replace("-", " ", len(verdicts) - planned)


def _tags(attempt: Attempt, marks: list[str]) -> Iterator[str]:
    """What the grid can be narrowed to."""
    yield from (f"mark:{mark}" for mark in marks)
    if attempt.verdict.status == "fail":
        yield from sorted({f"cause:{reason.cause}" for reason in attempt.verdict.reasons})
        yield from sorted(f"field:{place}" for place in places(attempt.verdict))
