"""A judge's answers, read from whatever form they came in. Doubt reads as no answer at all."""

import json
import re
from collections.abc import Iterator, Sequence

from doneness.core.messages import Json
from doneness.core.protocols import Answer

_ANSWER_KEYS = ("answer", "verdict", "result")
_WHY_KEYS = ("why", "reason", "reasoning", "explanation", "motivation")
_NUMBER_KEYS = ("question", "id", "number")
_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_MOST_OPENINGS = 200

# "No" also begins "no doubt" and "no errors", so it counts only where it stands by itself.
_WORD = r"(yes\b(?!\?)|no(?=[ \t]*(?:$|[\n.,;:!(\u2013\u2014]|- )|\s+(?:it|the|they|because)\b))"
_LEADING = re.compile(rf"\A\W*{_WORD}", re.I)
_DECLARED = re.compile(
    rf"\b(?:answer|verdict|conclusion)(?: to (?:the|this) question)?"
    rf"(?: is:?| would be|:)\s*{_WORD}",
    re.I,
)
_TRAILING = re.compile(r"(?:[.!?\n]\s*|\b(?:so|therefore|overall)[,:]? )(yes|no)[.!]?\s*\Z", re.I)
_HEDGE = re.compile(r"\byes\s*(?:and|or|/)\s*no\b|\bno\s*(?:and|or|/)\s*yes\b", re.I)
_CONCLUDED = re.compile(
    r"(?:\b(?:the|my|final|correct) (?:answer|verdict)(?: to (?:the|this) question| here)?"
    r" (?:is|would be|should be|must be|has to be)(?: therefore| thus| clearly)?:?"
    r"|\b(?:answer|verdict|conclusion):|\b(?:so|therefore|thus|hence|overall)[,:]?(?: it is)?"
    r"|\bI (?:must |would |will )?answer)"
    r" (yes|no)(?=\s*(?:\Z|[.!;,(])| because\b)",
    re.I,
)
_OPENED = re.compile(r"\A\W*(yes|no)(?=\s*(?:\Z|[.,;:!\u2013\u2014]|- ))", re.I)
# "The agent says that the answer is no" and "if so, no" are not the judge's conclusion.
_REPORTED = re.compile(
    r"\b(?:sa(?:ys?|id|ying)|t(?:ells?|old|elling)|(?:explain|state|repl|ask|confirm)\w*|clear"
    r"|if|whether|otherwise)\b(?!.*,\s*\Z)",
    re.I,
)
_NUMBERED = re.compile(r"^[ \t#-]*(?:q(?:uestion)? ?)?(\d{1,4})[.):]\s*", re.I | re.M)


def answers_in(reply: str, count: int, material: str) -> Sequence[Answer] | None:
    """Exactly `count` answers, or None."""
    readings = []
    prose = reply
    for text, value in _json_in(reply):
        quoted = text in material and text != reply.strip()
        entries = _entries(value)
        if quoted or entries is not None:
            prose = prose.replace(text, " ")
        if entries is not None and not quoted:
            readings.append(_from_entries(entries, count))
    if in_prose := _from_prose(re.sub(r"```\w*|[*_`]", "", prose), count, material):
        readings.append(in_prose)
    verdicts = {tuple(a.yes for a in reading) if reading else None for reading in readings}
    return readings[0] if len(verdicts) == 1 else None


def contradicts_itself(answer: Answer, material: str) -> bool:
    """Whether the reason ends in, or declares, the other answer."""
    why = re.sub("[*`\"'\u201c\u201d]", "", _without_quotes(answer.why, material))
    verdicts = [
        found
        for form in (_CONCLUDED, _OPENED)
        for found in form.finditer(why)
        if not _REPORTED.search(re.split(r"[.;]|\b(?:so|thus|but)\b", why[: found.start()])[-1])
    ]
    last = max(verdicts, key=re.Match.end, default=None)
    return last is not None and (last[1].lower() == "yes") != answer.yes


def _without_quotes(text: str, material: str) -> str:
    """A verdict that the judge quotes from the material is not the judge's own."""
    return re.sub(
        r'["\u201c]([^"\u201c\u201d]{6,})["\u201d]',
        lambda quote: "[...]" if quote[1] in material else quote[0],
        text,
    )


def _json_in(reply: str) -> Iterator[tuple[str, Json]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in list(re.finditer(r"[\[{]", reply))[:_MOST_OPENINGS]:
        if opening.start() >= end:
            try:
                value, end = decoder.raw_decode(reply, opening.start())
            except (ValueError, RecursionError):
                continue
            yield reply[opening.start() : end], value


def _entries(value: Json) -> list[Json] | None:
    """One entry for each answer given, or None where the JSON is about something else."""
    if isinstance(value, list):
        return value if any(isinstance(item, dict | str | bool) for item in value) else None
    for key in ("results", "answers"):
        if isinstance(value.get(key), list):
            return list(value[key])
    if any(key.lower() in _ANSWER_KEYS for key in value):
        return [value]
    if value and all(key.isdecimal() for key in value):
        return [
            (item if isinstance(item, dict) else {"answer": item}) | {"question": key}
            for key, item in value.items()
        ]
    return None


def _from_entries(entries: Sequence[Json], count: int) -> list[Answer] | None:
    found = {}
    for position, entry in enumerate(entries, 1):
        fields = entry if isinstance(entry, dict) else {"answer": entry}
        fields = {key.lower(): value for key, value in fields.items()}
        word, why, number = (
            next((str(fields[key]) for key in keys if key in fields), "")
            for keys in (_ANSWER_KEYS, _WHY_KEYS, _NUMBER_KEYS)
        )
        yes = _WORDS.get(word.strip(" .*").lower(), _yes_or_no(word))
        if yes is None:
            return None
        found[number if number.isdecimal() else str(position)] = Answer(yes, why)
    numbers = [str(number) for number in range(1, count + 1)]
    complete = len(entries) == count and found.keys() == set(numbers)
    return [found[number] for number in numbers] if complete else None


def _from_prose(text: str, count: int, material: str) -> list[Answer] | None:
    text = _without_quotes(text, material)
    _, *numbered = _NUMBERED.split(text)
    if numbered[::2] == [str(number) for number in range(1, count + 1)] and count > 1:
        parts = numbered[1::2]
    elif count == 1:
        parts = [numbered[1] if numbered[::2] == ["1"] and _NUMBERED.match(text) else text]
    else:
        return None
    answers = []
    for part in parts:
        yes = _yes_or_no(re.sub('["\u201c\u201d]', "", part))
        if yes is None:
            return None
        answers.append(Answer(yes, " ".join(part.split())[:300]))
    return answers


def _yes_or_no(text: str) -> bool | None:
    words = {
        word.lower() for form in (_LEADING, _DECLARED, _TRAILING) for word in form.findall(text)
    }
    return words == {"yes"} if len(words) == 1 and not _HEDGE.search(text) else None
