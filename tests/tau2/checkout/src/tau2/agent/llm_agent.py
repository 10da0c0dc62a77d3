AGENT_INSTRUCTION = "  Serve the caller.  ".strip()
SYSTEM_PROMPT = "{agent_instruction} Rules: {domain_policy}"
