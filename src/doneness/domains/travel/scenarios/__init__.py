"""The situations at the travel desk, one module for each part of the policy."""
