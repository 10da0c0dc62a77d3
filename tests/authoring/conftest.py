from tests.support.mysql import mysql_url  # noqa: F401
from tests.support.postgres import postgres_url  # noqa: F401
from tests.support.written_suite import written  # noqa: F401
