"""Suites that other packages add."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from doneness import InputError, load_suite
from doneness.suites import SuiteOptions, SuiteSource

EXAMPLE = Path(__file__).parents[2] / "examples/suite_package"


def test_every_command_finds_the_suite_of_an_installed_package(tmp_path):
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    uv = shutil.which("uv") or Path(sys.executable).with_name("uv")
    install = [uv, "pip", "install", "--offline", "--no-deps", "--no-cache"]
    subprocess.run([*install, "--python", sys.executable, "--target", site, EXAMPLE], check=True)

    def doneness(line, cwd=tmp_path):
        command = [sys.executable, "-m", "doneness", *line.split()]
        env = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert [t["id"] for t in json.loads(doneness("list library --json"))] == [
        "renew-71",
        "renew-72",
    ]
    doneness("audit library")
    (tmp_path / "cases.json").write_text('[{"loan": 72, "renewals": 2}]')
    line = "run library:./cases.json --agent reference -k 4 --processes 2 --out run --json"
    figures = json.loads(doneness(line))
    assert (figures["attempts"], figures["pass_at_1"]) == (4, 1)
    elsewhere.mkdir()
    assert "0 verdicts changed" in doneness("regrade ../run", elsewhere)


@pytest.fixture
def add(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def add(package, entry):
        folder = tmp_path / package / f"{package}-1.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[doneness.suites]\n{entry}\n")
        monkeypatch.syspath_prepend(folder.parent)

    return add


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("no_such_module:load", "raised ModuleNotFoundError"),
        ("json:nothing", "raised AttributeError"),
        ("json:loads", "raised JSONDecodeError"),
        ("json:dumps", "returned a str, not a suite"),
    ],
)
def test_a_broken_entry_point_is_named_and_harms_no_other_suite(add, target, cause):
    add("acme", f"desk = {target}")
    with pytest.raises(InputError, match=f"desk: the entry point {target} .* acme {cause}"):
        load_suite("desk")
    assert load_suite("builtin:retail").infos()


def test_a_name_with_two_meanings_is_refused(add):
    add("acme", "desk = json:loads\nbuiltin = json:loads")
    add("other", "desk = json:loads")
    with pytest.raises(InputError, match="acme and other both add"):
        load_suite("desk")
    with pytest.raises(InputError, match="acme and doneness both add"):
        load_suite("builtin")
    Path("desk").mkdir()
    with pytest.raises(InputError, match=r"write \./desk for the path, or desk: for"):
        load_suite("desk")
    with pytest.raises(InputError, match=r"neither a suite\.yaml"):
        load_suite("./desk")
    with pytest.raises(InputError, match=r"no such file or folder\. A suite is .*desk"):
        load_suite("dsek")


def test_a_loaded_suite_keeps_its_spec_and_options():
    options = SuiteOptions(suite_seed=3)
    suite = load_suite("builtin:retail", options)
    source = SuiteSource.of(suite)
    assert (source.spec, source.options, source.portable) == ("builtin:retail", options, True)
    assert source.load() is suite
    with pytest.raises(InputError, match="loaded already"):
        SuiteSource.of(suite, SuiteOptions(suite_seed=4))
