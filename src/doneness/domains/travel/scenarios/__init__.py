"""Travel scenarios, by section of the policy."""
