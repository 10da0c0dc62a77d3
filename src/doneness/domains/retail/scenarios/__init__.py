"""Retail scenarios, by section of the policy."""
