"""A preloaded Django project uses each attempt's own database, or is refused."""

import pytest

import doneness

SETTINGS = """
import os
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF = "test", ["*"], "urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["DB"]}}
"""
URLS = """
from django.conf import settings
from django.db import connection
from django.http import JsonResponse
from django.urls import path

def count(request):
    connection.cursor().execute("UPDATE counts SET n = n + 1")
    return JsonResponse({})

urlpatterns = [path("count", count)]
"""
SUITE = """
tasks: task.yaml
world:
  database: {sqlite: seed.sql}
  services:
    app:
      command: ["{python}", -m, django, runserver, "{port}", --noreload]
      env: {DB: "{database}", DJANGO_SETTINGS_MODULE: settings}
      preload: true
      operations: {count: POST /count}
"""
TASK = """
user: {opens: Count one.}
expect: {changed: {counts: [{where: {id: 1}, set: {n: 1}}]}}
solution: [{count: {}}]
"""


def run(folder, more=""):
    seed = "CREATE TABLE counts (id INTEGER PRIMARY KEY, n); INSERT INTO counts VALUES (1, 0);"
    files = {"settings.py": SETTINGS, "urls.py": URLS + more, "seed.sql": seed}
    for name, text in {**files, "suite.yaml": SUITE, "task.yaml": TASK}.items():
        (folder / name).write_text(text)
    return doneness.run(str(folder), "reference", k=20, concurrency=20, out=folder / "run")


def test_twenty_attempts_at_once_each_write_to_their_own_database(tmp_path):
    assert [attempt.verdict.status for attempt in run(tmp_path).attempts()] == ["pass"] * 20


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("KEPT = [settings.DATABASES['default']['NAME']]", "urls.KEPT keeps an address"),
        ("connection.cursor()", "reads its database as it is imported"),
    ],
)
def test_a_project_that_would_keep_one_database_is_refused(tmp_path, line, cause):
    with pytest.raises((doneness.HarnessError, doneness.InputError), match=cause):
        run(tmp_path, line)
