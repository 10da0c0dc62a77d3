"""The page that ranks runs, with a pass and a failure of each at the tasks where they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from doneness.core.attempt import Attempt
from doneness.core.messages import Json
from doneness.report import comparison_views
from doneness.report.comparison import RankedRun
from doneness.report.figures import TaskScore
from doneness.report.page.attempts import attempt_data
from doneness.report.page.document import write_document
from doneness.report.page.packs import Packs, Texts, temporary_packs
from doneness.report.page.ranking_overview import RankingOverview, letter
from doneness.report.ranking import rank
from doneness.report.results import Results, schema_of
from doneness.report.words import printable


def write_ranking(entries: Sequence[RankedRun], results: Sequence[Results], path: Path) -> None:
    """`results` are those of `entries`, in the same order."""
    entries = [replace(e, name=name) for e, name in zip(entries, _names(entries), strict=True)]
    ranking = rank(entries)
    view = RankingOverview(ranking)
    scores = [{score.info.id: score for score in entry.summary.scores} for entry in entries]
    with temporary_packs() as packs:
        infos = {task: score.info for run in scores for task, score in run.items()}
        tasks = [
            {"id": task, "domain": info.domain}
            | _task(task, [run.get(task) for run in scores], entries, results, packs)
            for task, info in infos.items()
        ]
        index = {
            "runs": [
                {
                    "letter": letter(number),
                    "name": printable(entry.name),
                    "k": entry.summary.figures.k,
                }
                for number, entry in enumerate(entries)
            ],
            "first": [letter(number) for number in next(iter(view.matches), (0, 1))],
            "pairs": {
                f"{letter(a)} {letter(b)}": [
                    comparison.per_attempt.verdict,
                    comparison_views.in_points(comparison.per_attempt),
                    [printable(one) for one in view.confounders(a, b)],
                ]
                for (a, b), comparison in ranking.comparisons.items()
            },
            "tasks": tasks,
        }
        write_document(
            path,
            template="ranking.html",
            values={"view": view, "ranking": ranking, "letter": letter},
            index=index,
            packs=packs,
            scripts=("moves", "ranking"),
            styles=("ranking",),
        )


def _names(entries: Sequence[RankedRun]) -> list[str]:
    """The agents' names where those tell the runs apart, or else as little of each path as does."""
    paths = [Path(entry.name).absolute().parts for entry in entries]
    origins = [entry.summary.provenance for entry in entries]
    agents = [o.agent.name if o else path[-1] for o, path in zip(origins, paths, strict=True)]
    tails = (["/".join(path[-n:]) for path in paths] for n in range(1, max(map(len, paths))))
    choices = (agents, *tails)
    return next((c for c in choices if len(set(c)) == len(set(paths))), [e.name for e in entries])


def _task(
    task: str,
    scores: Sequence[TaskScore | None],
    entries: Sequence[RankedRun],
    results: Sequence[Results],
    packs: Packs,
) -> dict[str, Json]:
    counts = [[s.passed, s.failed, s.errors, s.missing] if s else [0, 0, 0, 0] for s in scores]
    if len({s.passed / s.graded for s in scores if s and s.graded}) < 2:
        return {"counts": counts}
    texts = Texts()

    def attempts() -> Iterator[tuple[str, Json]]:
        for number, (entry, run) in enumerate(zip(entries, results, strict=True)):
            first: dict[str, Attempt] = {}
            for attempt in run.attempts(task):
                first.setdefault(attempt.verdict.status, attempt)
            schema, writers = schema_of(run, task), entry.summary.writers
            for status in sorted(first.keys() - {"error"}):
                yield (
                    f"{letter(number)} {status}",
                    attempt_data(
                        first[status], results=run, schema=schema, writers=writers, texts=texts
                    ),
                )

    return {"counts": counts, "pack": packs.attempts(attempts(), texts)}
