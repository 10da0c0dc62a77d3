import json

import pytest

from doneness.core.errors import InputError
from doneness.core.task import Call
from doneness.suites import SuiteOptions, thinkingbox
from doneness.suites.thinkingbox import embeddings
from doneness.suites.thinkingbox.search import Search
from tests.support.typesense_server import TypesenseServer
from tests.thinkingbox.kit import LIBRARY, play, replies, said

TASK = "lending.py:just_looking"
TEXTS = ("Overdue fines\nLate books cost money.", "Animals\nCats and dogs stay outside.", "")


def ask(query):
    return Call("search_policy", {"query": query})


async def test_keywords_find_a_policy_through_the_servers_own_tool(library):
    attempt = await play(await library.task(TASK), ask("reserving rooms"), ask("a fine, if late"))
    assert [json.loads(reply)[0] for reply in replies(attempt)] == ["rooms", "fines"]


def test_the_model_finds_a_policy_that_shares_no_word_with_the_question(monkeypatch):
    search = Search("hybrid")
    if embeddings.MODEL not in search.description():
        pytest.skip("the embedding model cannot be had")
    ranked = search.rank("may I bring my puppy", TEXTS)
    assert ranked[0][:2] == (1, 0)
    assert len(search.rank("word \ud800 " * 2000, TEXTS)) == len(TEXTS)

    embedded = []
    vector = embeddings.Embedder.vector
    monkeypatch.setattr(
        embeddings.Embedder, "vector", lambda self, t: embedded.append(t) or vector(self, t)
    )
    assert Search("hybrid").rank("may I bring my puppy", TEXTS) == ranked
    assert not any("Cats" in text for text in embedded)


def test_without_the_model_it_falls_back_and_says_so(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv(embeddings.FOLDER_VARIABLE, str(tmp_path))
    assert thinkingbox.load(LIBRARY).provenance()["search"] == "embedded: keywords"
    assert "keywords alone" in capsys.readouterr().err
    assert Search("hybrid").rank("dog", TEXTS)[0][0] == 1


async def test_a_broken_embedded_search_leaves_the_attempt_ungraded(library, monkeypatch):
    monkeypatch.setattr(Search, "rank", lambda *_: 1 / 0)
    attempt = await play(await library.task(TASK), ask("fines"))
    assert attempt.verdict.status == "error"
    assert "policy search failed" in said(attempt)[0]


async def test_a_typesense_server_on_request_and_its_outages(monkeypatch):
    monkeypatch.setenv("TYPESENSE_API_KEY", "own-key")
    server = TypesenseServer()
    async with thinkingbox.load(LIBRARY, SuiteOptions(search=server.url)) as suite:
        task = await suite.task(TASK)
        with server:
            attempt = await play(task, ask("animals"))
            assert json.loads(replies(attempt)[0]) == ["fines", "rooms", "animals"]
            assert (server.keys, server.collections) == ({"own-key"}, {})
            server.search_status = 503
            assert (await play(task, ask("animals"))).verdict.status == "error"
        assert (await play(task)).verdict.status == "error"
        assert "own-key" not in json.dumps(suite.provenance())


@pytest.mark.parametrize("choice", ["hybird", "localhost:8108", "http://me:secret@localhost"])
def test_a_search_that_is_none_of_these_is_refused(choice):
    with pytest.raises(InputError, match="--search") as refusal:
        Search(choice)
    assert "secret" not in str(refusal.value)
