"""Fine-tune a model with TRL on what `doneness export RUN --format chat` wrote."""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path

import torch
from datasets import Dataset, Features, Json, List
from transformers import AutoTokenizer
from trl import SFTConfig, SFTTrainer


def read(file):
    """Chat templates take a call's arguments as an object, where Chat Completions has text."""
    with file.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    for call in (c for row in rows for m in row["messages"] for c in m.get("tool_calls", ())):
        with suppress(ValueError):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return [{"messages": row["messages"], "tools": row["tools"]} for row in rows]


def parse(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--template", type=Path, help="a chat template in place of the model's")
    parser.add_argument("--out", default="sft")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--learning-rate", type=float, default=1e-4)
    return parser.parse_args(argv)


def train(given):
    try:
        rows = read(given.file)
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"Error: {given.file}: not a UTF-8 file of `export --format chat`: {error!r}")
    if not rows:
        sys.exit(f"Error: {given.file}: it holds no conversation")
    tokenizer = AutoTokenizer.from_pretrained(given.model)
    if given.template:
        tokenizer.chat_template = given.template.read_text(encoding="utf-8")
    if "tool_calls" not in tokenizer.chat_template:
        print("Warning: this chat template leaves out tool calls. See --template.", file=sys.stderr)
    config = SFTConfig(
        given.out,
        max_steps=given.steps,
        per_device_train_batch_size=given.batch,
        learning_rate=given.learning_rate,
        max_length=None,  # The default would cut a conversation off within its instructions.
        assistant_only_loss="endgeneration" in tokenizer.chat_template,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    # As a table's columns, each tool and call would get the parameters of all others.
    data = Dataset.from_list(rows, Features(messages=List(Json()), tools=List(Json())))
    trainer = SFTTrainer(given.model, config, train_dataset=data, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()
    trainer.save_state()
    return trainer


if __name__ == "__main__":
    train(parse())
