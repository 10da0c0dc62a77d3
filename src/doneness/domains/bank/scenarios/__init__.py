"""Bank scenarios, by section of the policy."""
