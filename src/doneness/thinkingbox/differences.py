"""All that can move a score against one from the original framework. Each run records it."""

DIFFERENCES = {
    "user": "The simulated user has our own prompt, and its slips are repaired or left ungraded.",
    "judge": "The judge has our own prompt. An unclear answer is asked for again, not read as no.",
    "retries": "A provider's fault is retried, then leaves the attempt ungraded, not failed.",
    "outages": "A search outage or a tool that times out leaves the attempt ungraded.",
    "arguments": "Tool arguments that are not a JSON object get an error that the agent can read.",
    "replies": "Every block of a tool's reply reaches the agent, and so does an empty reply.",
    "limits": "An attempt is stopped and graded at a limit on its tool calls and on its time.",
    "sampling": "Without a tb configuration, the providers' defaults apply, parallel calls too.",
    "schemas": "Tool schemas forbid unknown arguments in every protocol, Anthropic's included.",
}
