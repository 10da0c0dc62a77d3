"""A person as the agent. A step's command must start quickly, so nothing is imported here."""
