"""Insurance scenarios, by section of the policy."""
