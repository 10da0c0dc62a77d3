"""Writing suites and tasks: the example, a starting suite, and recorded tasks."""

from doneness.authoring.new_files import check_free
from doneness.authoring.recording import record
from doneness.authoring.starting import write_example, write_starter

__all__ = ["check_free", "record", "write_example", "write_starter"]
