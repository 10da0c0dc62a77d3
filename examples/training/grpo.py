"""Train a model on a suite with TRL's GRPO. Only the tokens that the model sampled are trained on.

The model must write a call as <tool_call>{"name": ..., "arguments": {...}}</tool_call>.
"""

import argparse
import asyncio
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import torch
from datasets import Dataset
from transformers import AutoTokenizer, GenerationConfig
from trl import GRPOConfig, GRPOTrainer
from trl.models import unwrap_model_for_generation

from doneness import Environment, InputError

CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)


def message_of(text):
    """The assistant's message. A call that cannot be read gets a tool error."""
    calls = []
    for written in CALL.findall(text):
        try:
            call = json.loads(written)
            function = {"name": str(call["name"]), "arguments": call.get("arguments")}
        except (ValueError, LookupError, TypeError):
            function = {"name": "unreadable", "arguments": written}
        calls.append({"function": function})
    return {"content": CALL.sub("", text).strip(), "tool_calls": calls}


@dataclass
class Trajectory:
    """A rollout as tokens. They are only appended, so none is ever tokenised a second time."""

    rollout: object
    prompt: list[int]
    completion: list[int] = field(default_factory=list)
    mask: list[int] = field(default_factory=list)
    """1 for the model's tokens; 0 for the user's turns, the tools' replies and the template's."""

    def append(self, ids, *, sampled):
        self.completion += ids
        self.mask += [int(sampled)] * len(ids)


class Player:
    def __init__(self, env, tokenizer, *, turn_tokens, max_tokens):
        self.env, self.tokenizer = env, tokenizer
        self.turn_tokens, self.max_tokens = turn_tokens, max_tokens

    async def play(self, seeds, model, temperature):
        """Equal seeds give the same task, so TRL's copies of a prompt form a group."""
        trajectories = []
        for seed in seeds:
            rollout = await self.env.reset(seed=int(seed))
            trajectories.append(Trajectory(rollout, self._prompt(rollout)))
        while going := [each for each in trajectories if not each.rollout.done]:
            turns = self._sample(model, going, temperature)
            await asyncio.gather(*map(self._step, going, turns))
        return {
            "prompt_ids": [each.prompt for each in trajectories],
            "completion_ids": [each.completion for each in trajectories],
            "env_mask": [each.mask for each in trajectories],
            "logprobs": None,  # TRL needs them only where another engine samples.
            "episode_reward": [each.rollout.reward for each in trajectories],
        }

    def _prompt(self, rollout):
        text = self._render(rollout.messages, rollout.tools)
        if rollout.tools and text == self._render(rollout.messages):
            raise InputError("the chat template leaves out tools; give tools.jinja", "--template")
        ids = self._encode(text)
        if len(ids) + self.turn_tokens > self.max_tokens:
            cause = f"the prompt of {rollout.task_id} has {len(ids):,} tokens, and leaves no room"
            raise InputError(cause, "--max-tokens")
        return ids

    def _sample(self, model, trajectories, temperature):
        end = self.tokenizer.eos_token_id
        contexts = {"input_ids": [each.prompt + each.completion for each in trajectories]}
        batch = self.tokenizer.pad(contexts, padding_side="left", return_tensors="pt")
        config = GenerationConfig(
            do_sample=True,
            temperature=temperature,
            top_k=0,
            top_p=1.0,
            repetition_penalty=1.0,
            max_new_tokens=self.turn_tokens,
            use_cache=True,
            eos_token_id=end,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        output = model.generate(**batch.to(model.device), generation_config=config)
        turns = output[:, batch["input_ids"].shape[1] :].tolist()
        return [ids[: ids.index(end) + 1] if end in ids else ids for ids in turns]

    async def _step(self, trajectory, ids):
        trajectory.append(ids, sampled=True)
        ended = ids[-1] == self.tokenizer.eos_token_id
        text = self.tokenizer.decode(ids[:-1] if ended else ids)
        step = await trajectory.rollout.step(message_of(text) | {"token_ids": ids})
        if step.done:
            return
        # What the template writes after an assistant's text: the end of its turn, then the replies.
        earlier = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "\0"}]
        after = self._render(earlier + step.messages).partition("\0")[2]
        replies = self._encode(after.removeprefix(self.tokenizer.eos_token) if ended else after)
        length = len(trajectory.prompt) + len(trajectory.completion) + len(replies)
        if length + self.turn_tokens > self.max_tokens:
            await trajectory.rollout.finish()  # Out of context: grade what was done.
        else:
            trajectory.append(replies, sampled=False)

    def _render(self, messages, tools=None):
        return self.tokenizer.apply_chat_template(
            messages, tools=tools, add_generation_prompt=True, tokenize=False
        )

    def _encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)


def doneness_reward(episode_reward, **_):
    """TRL leaves a None, which is an ungraded episode, out of its group."""
    return episode_reward


def parse(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", default="builtin:retail")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--template", type=Path, help="a chat template in place of the model's")
    parser.add_argument("--out", default="grpo", help="for the model, and the episodes as a run")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--size", type=int, default=4, help="rollouts in a group")
    parser.add_argument("--groups", type=int, default=1, help="groups in a step")
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    parser.add_argument("--turn-tokens", type=int, default=128)
    parser.add_argument("--max-tokens", type=int, default=8192, help="of a whole conversation")
    parser.add_argument("--flaky", metavar="RUN", help="only the scenarios that were flaky there")
    return parser.parse_args(argv)


def train(given):
    tokenizer = AutoTokenizer.from_pretrained(given.model)
    if given.template:
        tokenizer.chat_template = given.template.read_text(encoding="utf-8")
    config = GRPOConfig(
        given.out,
        max_steps=given.steps,
        num_generations=given.size,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=given.size * given.groups,
        learning_rate=given.learning_rate,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    env = Environment(
        given.suite,
        rubrics=False,
        honest=True,
        graded_reward=True,
        flaky=given.flaky,
        limits={"seconds": 86_400},  # A rollout waits for the rest of its batch.
        out=Path(given.out, "episodes"),
        name=given.model,
    )
    player = Player(env, tokenizer, turn_tokens=given.turn_tokens, max_tokens=given.max_tokens)
    loop = asyncio.Runner()

    def rollout_func(prompts, trainer):
        with unwrap_model_for_generation(trainer.model_wrapped, trainer.accelerator) as model:
            return loop.run(player.play(prompts, model, config.temperature))

    seeds = [str(seed) for seed in range(given.steps * given.groups)]
    trainer = GRPOTrainer(
        given.model,
        doneness_reward,
        config,
        train_dataset=Dataset.from_dict({"prompt": seeds}),
        processing_class=tokenizer,
        rollout_func=rollout_func,
    )
    with loop:
        loop.run(env.__aenter__())
        try:
            trainer.train()
        finally:
            loop.run(env.__aexit__())
    trainer.save_model()
    trainer.save_state()
    return trainer


if __name__ == "__main__":
    try:
        train(parse())
    except InputError as error:
        sys.exit(f"Error: {error}")
