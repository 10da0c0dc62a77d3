"""Values and protocols that every other package shares. Nothing here does any I/O."""
