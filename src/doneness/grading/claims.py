"""What the agent told the user, against what the records show."""

from doneness.core.protocols import Evidence, Judge
from doneness.core.usage import Meter
from doneness.grading.phrases import said_by_agent
from doneness.state import describe, significant

_QUESTION = "Do the recorded changes bear out everything that the agent says it has done?"


async def false_claims(evidence: Evidence, judge: Judge, meter: Meter) -> tuple[str, ...]:
    said = said_by_agent(evidence.transcript)
    if not said:
        return ()
    schema = evidence.baseline.schema
    changes = [describe(change, schema) for change in significant(schema, evidence.changes)]
    material = "\n".join(
        ["The agent said:", *said, "", "Recorded changes:", *(changes or ["none"])]
    )
    (answer,) = await judge.ask(material, [_QUESTION], meter)
    return () if answer.yes else (answer.why or "The records do not bear out the reply.",)
