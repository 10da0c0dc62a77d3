"""Separates the reasoning that a server left in a reply's text from what the model says."""

import re

_TAGS = {
    **{
        f"<{name}>": f"</{name}>"
        for name in ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")
    },
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss
}
_OPENING = re.compile("|".join(map(re.escape, _TAGS)))
_CLOSING = re.compile("|".join(re.escape(tag) for tag in _TAGS.values() if tag != "<|end|>"))
_AROUND_SPEECH = re.compile(
    r"(<\|start\|>assistant)?<\|channel\|>final<\|message\|>|<\|return\|>"
    r"|<\|(START|END)_(RESPONSE|TEXT)\|>|<\|(begin|end)_of_solution\|>"
)


def split_reasoning(text: str, *given: object) -> tuple[str, str]:
    """The reasoning and the visible text. `given` is reasoning from the reply's own fields."""
    thoughts = [thought for thought in given if isinstance(thought, str)]
    spoken, position = [], 0
    # Some chat templates put the opening tag in the prompt.
    closing = _CLOSING.search(text)
    if closing and not _OPENING.search(text, 0, closing.start()):
        thoughts.append(text[: closing.start()].strip())
        position = closing.end()
    while opening := _OPENING.search(text, position):
        before, closing_tag = text[position : opening.start()], _TAGS[opening[0]]
        end = text.find(closing_tag, opening.end())
        if end < 0 and before.rpartition("\n")[2].strip():
            break  # Within a line and never closed, the tag is only mentioned.
        end = len(text) if end < 0 else end
        spoken.append(before)
        thoughts.append(text[opening.end() : end].strip())
        position = end + len(closing_tag)
    speech = _AROUND_SPEECH.sub("", "".join(spoken) + text[position:])
    return "\n\n".join(filter(None, thoughts)), speech.strip() if position else speech
