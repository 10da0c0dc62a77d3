"""IT scenarios, by section of the policy."""
