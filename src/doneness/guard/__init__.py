"""A proxy that checks an agent's calls against rules, a person and the backend's own state."""
