"""Collect groups of rollouts with rewards and advantages, as GRPO needs them.

    python examples/training/grouped_rollouts.py > groups.jsonl
    python examples/training/grouped_rollouts.py --model NAME --base-url http://localhost:8000/v1

Each line is one task: `prompt` and `tools` in chat format, then for each rollout an entry in
`completions`, `trained` (which of its messages the policy wrote), `rewards` and `advantages`.
Without --model, a scripted stand-in plays the task's solution and sometimes skips a step.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import sys
from functools import partial

import openai

from doneness import Environment
from doneness.agents import Steps


async def sample(client, model, rollout):
    """The policy: any server that speaks Chat Completions, such as the trainer's vLLM."""
    while not rollout.done:
        try:
            answer = await client.chat.completions.create(
                model=model, messages=rollout.messages, tools=rollout.tools, temperature=1.0
            )
        except openai.BadRequestError:
            await rollout.finish()  # The context overflowed: grade what was done.
        else:
            await rollout.step(answer.choices[0].message.model_dump())


async def stand_in(dice, rollout):
    solution = rollout.episode.task.solution
    await Steps([step for step in solution if dice.random() > 0.1]).play(rollout.episode)
    await rollout.finish()


async def collect(env, policy, seed, size):
    rollouts = await env.group(size, seed=seed, split="train")
    prompt, tools = rollouts[0].messages, rollouts[0].tools
    await asyncio.gather(*map(policy, rollouts))
    # An ungraded rollout has no reward. Counting it as 0 would punish the policy for an outage.
    graded = [rollout for rollout in rollouts if rollout.reward is not None]
    if len(graded) < 2:
        return None
    rewards = [rollout.reward for rollout in graded]
    mean, spread = statistics.fmean(rewards), statistics.stdev(rewards)
    completions = [rollout.messages[len(prompt) :] for rollout in graded]
    return {
        "task": graded[0].task_id,
        "prompt": prompt,
        "tools": tools,
        "completions": completions,
        "trained": [[message["role"] == "assistant" for message in one] for one in completions],
        "rewards": rewards,
        "advantages": [(reward - mean) / (spread + 1e-4) for reward in rewards],
    }


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suite", nargs="?", default="builtin")
    parser.add_argument("--groups", type=int, default=4)
    parser.add_argument("--size", type=int, default=8, help="rollouts in a group")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    given = parser.parse_args()
    key = os.environ.get("OPENAI_API_KEY", "none")
    async with (
        openai.AsyncOpenAI(base_url=given.base_url, api_key=key) as client,
        Environment(given.suite, rubrics=False) as env,
    ):
        policy = partial(sample, client, given.model)
        if given.model is None:
            policy = partial(stand_in, random.Random(0))
        for seed in range(given.groups):
            if group := await collect(env, policy, seed, given.size):
                print(json.dumps(group))
                print(group["task"], group["rewards"], file=sys.stderr)


if __name__ == "__main__":
    asyncio.run(main())
