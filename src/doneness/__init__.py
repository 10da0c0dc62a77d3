"""Test whether an AI agent really did the job, by reading the backend."""
