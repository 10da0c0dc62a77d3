"""All that can move a score against one from the original framework, besides search and clock.

Each run records this, and resumes only while it stays the same. docs/thinkingbox.md says more.
"""

DIFFERENCES = (
    "own user prompt, with slips repaired or ungraded",
    "own judge prompt, with unclear answers asked again",
    "provider faults retried, then ungraded",
    "search outages and tool timeouts ungraded, and no call sent twice",
    "arguments that are no JSON object answered with a tool error",
    "empty and many-part tool replies passed on whole",
    "limits on tool calls and time",
    "providers' sampling defaults unless set",
    "closed tool schemas in every protocol",
)
