"""Code that runs inside a tool server's process."""
