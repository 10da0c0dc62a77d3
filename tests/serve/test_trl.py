"""The examples train a real model with TRL. Opt-in: see docs/training.md."""

import json
import os
import runpy
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import pytest

from doneness import open_run

pytestmark = pytest.mark.skipif(not os.environ.get("DONENESS_TRL"), reason="set DONENESS_TRL=1")
EXAMPLES = Path(__file__).parents[2] / "examples" / "training"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
END = "<|im_end|>"


def train(script, *argv):
    example = SimpleNamespace(**runpy.run_path(str(EXAMPLES / script)))
    return example.train(example.parse(list(map(str, argv))))


def share_changed(before, after):
    from transformers import AutoModelForCausalLM

    old, new = (AutoModelForCausalLM.from_pretrained(m, dtype="float32") for m in (before, after))
    assert all(weights.isfinite().all() for weights in new.parameters())
    pairs = zip(old.parameters(), new.parameters(), strict=True)
    return sum(int((a != b).sum()) for a, b in pairs) / old.num_parameters()


def spans(ids, marks):
    """The marked stretches of the tokens, and the others."""
    found = {True: [], False: []}
    for marked, pairs in groupby(zip(ids, marks, strict=True), lambda pair: bool(pair[1])):
        found[marked].append([token for token, _ in pairs])
    return found[True], found[False]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    doneness = [sys.executable, "-m", "doneness"]
    run = ["run", EXAMPLES / "loans", "--split", "train", "--agent", "reference", "-k", "1"]
    subprocess.run([*doneness, *run, "--out", folder / "run"], check=True, capture_output=True)
    with (folder / "chat.jsonl").open("w") as out:
        argv = ["export", folder / "run", "--format", "chat", "--only", "pass"]
        subprocess.run([*doneness, *argv], check=True, stdout=out)
    return folder / "chat.jsonl"


@pytest.fixture(scope="module")
def tuned(export, tmp_path_factory):
    """Just enough to call a tool some of the time."""
    out = tmp_path_factory.mktemp("sft")
    return train("sft.py", export, "--template", EXAMPLES / "tools.jinja", "--out", out)


def test_the_export_goes_through_the_models_own_template(export, tmp_path, capsys):
    trainer = train("sft.py", export, "--steps", "1", "--out", tmp_path)
    assert "leaves out tool calls" in capsys.readouterr().err
    for line, row in zip(export.read_text().splitlines(), trainer.train_dataset, strict=True):
        turns = (
            f"<|im_start|>{m['role']}\n{m['content']}{END}\n" for m in json.loads(line)["messages"]
        )
        assert trainer.processing_class.decode(row["input_ids"]) == "".join(turns)
    assert share_changed(MODEL, tmp_path) > 0.5


def test_with_the_tool_template_only_the_agents_turns_are_labelled(tuned):
    row, decode = tuned.train_dataset[0], tuned.processing_class.decode
    labelled, _ = spans(row["input_ids"], [label != -100 for label in row["labels"]])
    assert [decode(span) for span in labelled] == [
        f"What is the loan number?{END}",
        f'<tool_call>{{"name": "renew", "arguments": {{"loan": 1}}}}</tool_call>{END}',
        f"It is renewed. <DONE>{END}",
    ]
    first, *_, last = (step["loss"] for step in tuned.state.log_history if "loss" in step)
    print(f"SFT loss: {first:.2f}, then {last:.2f}")
    assert last < first / 2


def test_grpo_has_gradients_on_the_models_tokens_alone(tuned, tmp_path, monkeypatch):
    from trl import GRPOTrainer

    seen, log_probabilities = [], GRPOTrainer._get_per_token_logps_and_entropies

    def watched(self, model, ids, attention, length, *rest, **named):
        """Notes the loss's gradient for each token that follows the prompt."""
        found = log_probabilities(self, model, ids, attention, length, *rest, **named)
        real = attention[0, -length:].bool()
        tokens = ids[0, -length:][real].tolist()
        if found[0].requires_grad:
            found[0].register_hook(lambda grad: seen.append((tokens, grad[0][real].tolist())))
        return found

    monkeypatch.setattr(GRPOTrainer, "_get_per_token_logps_and_entropies", watched)
    start = tuned.args.output_dir
    options = ["--steps", "3", "--size", "4", "--turn-tokens", "32"]
    trainer = train("grpo.py", EXAMPLES / "loans", "--model", start, "--out", tmp_path, *options)

    attempts = list(open_run(tmp_path / "episodes").attempts())
    assert len(attempts) == len(seen) == 12
    episodes = [
        ([m.tokens["token_ids"] for m in each.transcript if m.role == "assistant"], each.transcript)
        for each in attempts
    ]
    masked_roles, counts = set(), [0, 0]
    for tokens, gradients in seen:
        if not any(gradients):
            continue  # Its reward was the mean of its group.
        trained, masked = spans(tokens, gradients)
        text = "".join(map(trainer.processing_class.decode, masked))
        replies = [
            [m for m in transcript[1:-1] if m.role != "assistant"]
            for sampled, transcript in episodes
            if sampled == trained
        ]
        fitting = [each for each in replies if all(m.text in text for m in each)]
        assert fitting, "The tokens with a gradient are not those that the model sampled."
        masked_roles |= {message.role for message in fitting[0]}
        counts = [counts[0] + sum(map(len, trained)), counts[1] + sum(map(len, masked))]
    assert masked_roles == {"user", "tool"}

    steps = [step for step in trainer.state.log_history if "grad_norm" in step]
    changed = share_changed(start, tmp_path)
    print("GRPO:", [(step["reward"], step["grad_norm"]) for step in steps], counts, changed)
    print([each.verdict.status for each in attempts])
    assert len(steps) == 3 and changed > 0.5
