import pytest

from doneness.core.errors import InputError
from doneness.core.target import ANY, Between, OneOf, Unordered
from doneness.state import matches
from doneness.suites.yaml.matchers import MATCHERS
from doneness.suites.yaml.reader import MOST_BYTES, read_yaml


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "f.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_yaml(path, MATCHERS)

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_encodings_and_line_ends(read, encoding, line_end):
    document = read(
        "name: Zoë\ntext: |\n  a\n  b\nlast: 1\n".replace("\n", line_end).encode(encoding)
    )
    assert document.data == {"name": "Zoë", "text": "a\nb\n", "last": 1}
    assert document.place("last").endswith("f.yaml:5")


@pytest.mark.parametrize(
    "word",
    ["no", "NO", "on", "02139", "12:30", "2026-03-01", "2026-03-01 10:00:00", "+4930123", "1_000"],
)
def test_words_that_yaml_would_convert_stay_text(read, word):
    assert read(f"{word}: {word}").data == {word: word}


def test_numbers_keep_their_value_and_their_spelling(read):
    data = read("[59.90, 1042, -3, 12e3, true, null]").data
    assert data == [59.9, 1042, -3, 12000, True, None]
    assert [str(value) for value in data[:4]] == ["59.90", "1042", "-3", "12e3"]


def test_anchors_merges_and_document_markers(read):
    text = "---\na: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: !!str 5 # note\n---\n"
    assert read(text).data == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": "5"}


def test_tags(read):
    assert read("[{a: !any}, !any, !one_of [a, 1], !at_most 5, !unordered [1], [!any]]").data == [
        *({"a": ANY}, ANY, OneOf(("a", 1)), Between(None, 5), Unordered((1,)), [ANY])
    ]


def test_contains_takes_whole_words_in_any_case(read):
    pattern = read("!contains order 10").data
    texts = ["Your ORDER  10.", "order 104", "order 10.50", "reorder 10"]
    assert [matches(pattern, text) for text in texts] == [True, False, False, False]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
DEEP_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("a: 1\nb: 2\na: 3", 3, "'a' is given twice, here and on line 1"),
        ("```yaml\na: 1\n```", 1, "Markdown"),
        ("a:\n\tb: 1", 2, "not tabs"),
        ("a:\n  b: 1\n\tc: 1", 3, "not tabs"),
        ("a:\n\xa0\xa0b: 1", 2, "no-break"),
        ("a: 1\nb: Zoë".encode("cp1252"), 2, "save it as UTF-8"),
        ("a: 1\nb: x\x1b", 2, "U+001B"),
        ("a: 1\nsay: Total: 5", 2, "needs quotes"),
        ("a: 1\nb: {c: 1\nd: 2\n", 2, "close every bracket"),
        ("a: 'x\nb: 1\n", 1, "close every bracket and quote"),
        ("opens: My order #1042 broke", 1, "#1042 is read as a comment"),
        ("order: #W17", 1, "#W17 is read as a comment"),
        ("a: {total: 59,90}", 1, "text that holds a comma needs quotes"),
        ("a: {id:7}", 1, "space after the colon"),
        ("a: [{python}, x.py]", 1, '"{python}"'),
        ("a: \u201c1042\u201d", 1, "curly quotes"),
        ("ignore: [*.updated_at]", 1, "quotes"),
        ("a: !anyy", 1, "did you mean !any?"),
        ("a: !!python/name:os.getcwd", 1, "there is no tag '!!python/name:os.getcwd'"),
        ("a: !between [5, 1]", 1, "lower bound first"),
        ("a: !at_least soon", 1, "takes numbers, or ISO dates"),
        ("a: !matches '('", 1, "broken pattern"),
        ("a: !one_of []", 1, "at least one"),
        ("a: 1\n---\nb: 1", 3, "one YAML document"),
        ("a: &a [*a]", 1, "no &a ends above it"),
        ("? [a]\n: 1", 1, "a key must be plain text"),
        pytest.param("[" * 100_000, 1, "nested more than 32 deep", id="deep"),
        pytest.param(DEEP_ALIASES, 32, "nested more than 32 deep", id="deep aliases"),
        pytest.param(BOMB, 6, "over 100,000 values", id="bomb"),
        pytest.param(f"- &a {'x' * 500_000}\n- [{'*a, ' * 99}]", 2, "100,000", id="long text"),
    ],
)
def test_refusals_name_line_and_cause(read, content, line, cause):
    with pytest.raises(InputError) as caught:
        read(content)
    assert f"f.yaml:{line}: " in str(caught.value)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("# nothing\n", "empty"), pytest.param("#" * (MOST_BYTES + 1), "over 1 MiB", id="large")],
)
def test_whole_files_that_are_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
