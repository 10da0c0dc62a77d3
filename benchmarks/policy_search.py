"""How often the embedded search puts the right policy in the top three, through the real tools.

THINKINGBOX_DATA names a checkout of thinkingbox-data. POLICY_QUESTIONS names a file of JSON lines
`{"domain", "question", "document", "split"}`, where `document` is how the right source's name
starts. It is not in this repository, as its questions are about the benchmark's documents.
"""

import asyncio
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.kit.table import Targets, print_table
from doneness.suites import SuiteOptions, thinkingbox


async def _hits(checkout: Path, search: str, questions: list[Any]) -> tuple[str, Counter[Any]]:
    hits: Counter[Any] = Counter()
    async with thinkingbox.load(checkout, SuiteOptions(search=search)) as suite:
        for domain, task_id in {info.domain: info.id for info in suite.infos()}.items():
            task = await suite.task(task_id)
            sandbox = await task.world.open(task.setup)
            (tool,) = (tool.name for tool in sandbox.tools if tool.name.endswith("search_policy"))
            for asked in (question for question in questions if question["domain"] == domain):
                reply = await sandbox.call(tool, {"query": asked["question"]})
                found = json.loads(reply.text)["snippets"]
                right = [snippet["source"].startswith(asked["document"]) for snippet in found]
                for split in (asked["split"], "all"):
                    hits.update({(split, 1): any(right[:1]), (split, 3): any(right[:3])})
            await sandbox.close()
        return suite.provenance()["search"], hits


def main() -> int:
    checkout, file = os.environ.get("THINKINGBOX_DATA"), os.environ.get("POLICY_QUESTIONS")
    if not checkout or not file:
        print("Skipped: set THINKINGBOX_DATA and POLICY_QUESTIONS.")
        return 0
    questions = [json.loads(line) for line in Path(file).read_text().splitlines()]
    sizes = Counter(question["split"] for question in questions) | Counter(all=len(questions))
    rows = []
    for search in ("keywords", "hybrid"):
        name, hits = asyncio.run(_hits(Path(checkout), search, questions))
        rows += [
            (name, split, size, *(f"{hits[split, top] / size:.1%}" for top in (1, 3)))
            for split, size in sizes.items()
        ]
    print_table(("Search", "Model-labelled questions", "Count", "First", "In the top three"), rows)
    targets = Targets()
    targets.at_least("the number of questions", len(questions), 50)
    targets.at_least("the share in the top three", hits["all", 3] / len(questions), 0.9)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
