import os
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from pressrun import platforms

X = platforms.get("x")
# conformance/validate.yml of github.com/twitter/twitter-text (Apache-2.0), which is not shipped here.
CONFORMANCE = os.environ.get("TWITTER_TEXT_CASES", "")


def composer(text, url):
    return X.composer_url(text, url=url, title="", server="", options={})


@pytest.mark.skipif(not CONFORMANCE, reason="set TWITTER_TEXT_CASES to twitter-text's validate.yml")
def test_length_and_validity_agree_with_twitter_texts_conformance_cases():
    groups = yaml.safe_load(Path(CONFORMANCE).read_text(encoding="utf-8"))["tests"]
    cases = groups["WeightedTweetsWithDiscountedEmojiCounterTest"]
    cases += groups["UnicodeDirectionalMarkerCounterTest"]
    assert len(cases) == 24
    for case in cases:
        length = X.length(case["text"], {})
        valid = length <= X.limit({}) and not X.problems(case["text"], {})
        expected = case["expected"]
        assert (length, valid) == (expected["weightedLength"], expected["valid"]), case["description"]


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("", 0),
        ("Cafe\u0301", 4),
        ("Привет", 6),
        ("珈琲", 4),
        ("“a” — b", 7),
        ("5€…", 5),
        ("© 2027", 6),
        ("©\ufe0f", 2),
        ("🇬🇧🇫🇷", 4),
        ("#\ufe0f\u20e3", 2),
        ("🫱🏽\u200d🫲🏿", 2),
        ("❤\ufe0f\u200d🔥", 2),
        ("https://example.com/" + "a" * 300, 23),
        ("HTTPS://EXAMPLE.COM:8443/a?b=1&c=2#d", 23),
        ("Read https://example.com/a.", 5 + 23 + 1),
        ("(https://example.com/a)", 25),
        ("https://example.org/wiki/Brew_(coffee)", 23),
        ("https://example.com/?", 24),
        ("https://example.com/a,https://example.com/b", 23),
        ("https://münchen.de/straße", 23),
        ("https://пример.рф/кофе", 23),
        ("setup.py and README.md", 23 + 5 + 23),
        ("見てexample.comです", 4 + 23 + 4),
        ("example.com.Then", 23 + 5),
        ("notes.txt, e.g. v1.2", 20),
        ("my_file.md", 10),
        ("https://my_site.example.com", 23),
        ("first.me@example.com", 20),
        ("http://localhost:8000/a", 23),
        ("http://127.0.0.1/a", 18),
        ("a" * 64 + ".com", 68),
        ("https://example.com/" + "a" * 5000, 5020),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_length_is_weighted(text, length):
    assert X.length(text, {}) == length


def test_premium_accounts_may_write_more():
    assert (X.limit({}), X.limit({"premium": True})) == (280, 25_000)


def test_an_invisible_character_that_x_refuses_is_named():
    assert "U+FEFF" in X.problems("\ufeffHello", {})[0]


def test_a_second_cashtag_is_a_problem_only_through_the_api():
    assert "one cashtag" in X.problems("$AAA or $BBB?", {"id": "1"})[0]
    assert X.problems("$AAA or $BBB?", {}) == []
    assert X.problems("$AAA costs $5, or $10", {"id": "1"}) == []


def test_the_composer_takes_a_closing_link_apart():
    url = "https://example.com/a?b=1"
    assert composer(f"Hi & welcome #1 {url}", url) == (
        "https://x.com/intent/tweet?text=Hi%20%26%20welcome%20%231&url=https%3A%2F%2Fexample.com%2Fa%3Fb%3D1"
    )


@pytest.mark.parametrize("template", ["Q&A: C# + 100%\n{}", "See {} today", "{}", "No link"])
def test_decoding_the_composer_link_gives_the_exact_text(template):
    url = "https://example.com/a?b=1&c=2"
    text = template.format(url)
    assert parse_qs(urlsplit(composer(text, url)).query) == {"text": [text]}
