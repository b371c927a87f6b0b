import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressrun.core.errors import BadInput
from pressrun.sources import markdown, tables
from pressrun.sources.encoding import decode


def test_an_article_with_one_unusual_character_stays_utf_8(tmp_path):
    path = tmp_path / "post.md"
    text = (
        "---\ntitle: Cold brew №2\n---\nGrind the beans coarse and leave them in cold water for one night.\n"
    )
    path.write_bytes(text.encode())
    assert markdown.read(path).article["title"] == "Cold brew №2"


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("utf-8", ["New beans ☕", "Grind coarse and steep long"]),
        ("cp1252", ["Hyvää päivää", "Tänään avoinna"]),
        ("mac-roman", ["It’s café time"]),
        ("utf-16", ["New beans ☕"]),
    ],
)
def test_a_csv_file_reads_as_typed(encoding, texts):
    data = "Time,Text\n" + "".join(f"2030-03-14 10:00,{text}\n" for text in texts)
    [table] = tables.read(data.encode(encoding))
    assert [row.cells[1] for row in table.rows[1:]] == texts


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff")))
def test_valid_utf_8_stays_what_it_is(text):
    decoded = decode(f"title: {text}\n".encode())
    assert (decoded.text, decoded.is_unicode) == (f"title: {text}\n", True)


def test_a_person_overrules_the_guess():
    data = "Příliš žluťoučký kůň".encode("cp1250")
    assert not decode(data).is_unicode
    assert decode(data, "windows-1250") == ("Příliš žluťoučký kůň", "windows-1250")


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"one\ncaf\xe9 two", "utf-8", "Line 2 is not utf-8 text"),
        (b"text", "klingon", "'klingon' is not an encoding"),
        (b"", "klingon", "'klingon' is not an encoding"),
        (b"text", "hex", "'hex' is not an encoding"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "not a text file"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(data, encoding, cause):
    with pytest.raises(BadInput, match=cause):
        decode(data, encoding)
