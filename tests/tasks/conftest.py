from tests.support.written_suite import written  # noqa: F401
