"""The documents of `builtin:hard` say what its targets are worked out from."""

import re
from datetime import date, timedelta
from decimal import Decimal

import pytest

from doneness.domains.kit import Dice
from doneness.domains.suite import HARD_NAMES, hard_domain

pytestmark = [pytest.mark.parametrize("name", HARD_NAMES), pytest.mark.parametrize("seed", [0, 1])]


def test_the_policy_is_large_and_outside_the_prompt(name, seed):
    domain = hard_domain(name, str(seed))
    documents = domain.knowledge.documents
    assert sum(len(document.text.split()) for document in documents.values()) >= 50_000
    assert len(domain.policy.split()) < 1100 and "$" not in domain.policy
    for document in documents.values():
        assert set(re.findall(r"KB-\d+", document.text)) <= documents.keys()


def read_figure(knowledge, term, day, facts):
    """The figure by the documents' words alone, under the precedence that the prompt states."""
    rules = knowledge.rules
    [says] = [topic.terms[term].says for topic in rules.topics.values() if term in topic.terms]
    pattern = re.escape(says).replace(r"\{\}", r"([\d.]+)")
    true = {rules.dimensions[key].clause.format(name) for key, name in facts.items()}
    everything = " ".join(document.text for document in knowledge.documents.values())
    ends = dict(re.findall(r"Bulletin (KB-\d+) [a-z ]+: its last day is now ([\d-]+)", everything))
    found = []
    for document in knowledge.documents.values():
        if figure := re.search(pattern, document.text):
            start, end = re.match(
                r"In force from ([\d-]+)(?: to ([\d-]+))?", document.text
            ).groups()
            where = re.search(r"It applies where (.*?)\. ", document.text)
            clauses = re.sub(r" \(see KB-\d+\)", "", where[1]).split(" and ") if where else []
            if set(clauses) <= true and start <= str(day) <= ends.get(document.id, end or "9"):
                kinds = ["Schedule", "Scheme terms", "Bulletin", "Supplement"]
                found.append((kinds.index(document.title.split(":")[0]), start, figure[1]))
    assert len({one[:2] for one in found}) == len(found), "two documents tie"
    return Decimal(max(found)[2])


def test_the_words_of_the_documents_give_the_figures_of_the_targets(name, seed):
    knowledge, dice = hard_domain(name, str(seed)).knowledge, Dice("figures")
    terms = [term for topic in knowledge.rules.topics.values() for term in topic.terms]
    kinds = set()
    for term in terms * 3:
        facts = {key: dice.pick(one.options) for key, one in knowledge.rules.dimensions.items()}
        day = date(2026, 1, 1) + timedelta(dice.between(0, 333))
        figure, deciding = knowledge.figure(term, day, facts)
        assert figure == read_figure(knowledge, term, day, facts), (term, day, facts)
        kinds |= {document.kind for document in deciding}
    assert kinds == {"schedule", "scheme", "bulletin", "supplement", "amendment"}


def test_a_search_for_an_id_finds_only_the_documents_that_name_it(name, seed):
    knowledge = hard_domain(name, str(seed)).knowledge
    amendment = next(d for d in knowledge.documents.values() if d.kind == "amendment")
    found = {document.id for document in knowledge.search(amendment.replaces)}
    assert found == {amendment.id, amendment.replaces}
