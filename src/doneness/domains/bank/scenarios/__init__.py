"""The situations of the bank domain."""
