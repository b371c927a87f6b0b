import pytest

from pressrun.core.markdown import to_html, uploaded_images
from pressrun.core.templates import address_key, fill, fit, hashtags, slugify, with_utm

FIELDS = {"title": "Cold brew at home", "excerpt": "", "url": "https://a.example/x", "hashtags": ""}


def fitted(template, limit, **fields):
    return fill(template, fit(template, FIELDS | fields, lambda text: len(text) <= limit))


def test_only_the_four_placeholders_are_filled_and_only_once():
    fields = FIELDS | {"title": "Using {url} in {0}"}
    assert fill("{title} {nope} {{url}}", fields) == "Using {url} in {0} {nope} {https://a.example/x}"


def test_the_excerpt_is_shortened_before_the_title():
    text = fitted("{title}: {excerpt} {url}", 55, excerpt="Twelve hours and one jar are all it takes")
    assert text == "Cold brew at home: Twelve hours… https://a.example/x"
    assert fitted("{title} {url}", 32) == "Cold brew… https://a.example/x"


def test_typed_words_and_addresses_are_never_shortened():
    assert fitted("x" * 40 + " {title}", 30) == "x" * 40 + " Cold brew at home"
    assert fitted("{title}", 20, title="See https://b.example/long/path now") == "See…"


def test_a_cut_never_splits_an_emoji():
    assert fitted("{title}", 9, title="👨‍👩‍👧" * 3) == "👨‍👩‍👧…"


def test_tags_become_hashtags_and_internal_ones_stay_private():
    assert hashtags(["coffee", "cold brew", "#draft", "Coffee", "…"]) == "#coffee #ColdBrew"


@pytest.mark.parametrize(
    ("tag", "hashtag"),
    [
        ("C++", "#CPlusPlus"),
        ("C++20", "#CPlusPlus20"),
        ("C#", "#CSharp"),
        ("Issue #4", "#Issue4"),
        (".NET", "#DotNET"),
        ("Node.js", "#NodeJs"),
        ("Women's health", "#WomensHealth"),
        ("l’été", "#lété"),
        ("R&D", "#RAndD"),
        ("@media", "#media"),
        ("3D printing", "#3DPrinting"),
        ("coffee ☕", "#coffee"),
        ("हिन्दी", "#हिन्दी"),
        ("2027", ""),
        ("2027-01", ""),
        ("A*", ""),
        ("http://schemas.google.com/blogger/2008/kind#post", ""),
        ("$5 meals", ""),
        ("a" * 65, ""),
    ],
)
def test_a_tag_becomes_its_own_hashtag_or_none(tag, hashtag):
    assert hashtags([tag]) == hashtag


def test_utm_tags_are_added_without_touching_the_rest():
    tagged = with_utm(
        "https://a.example/x?a=b%20c&utm_medium=own#top", {"source": "a&b", "utm_medium": "social"}
    )
    assert tagged == "https://a.example/x?a=b%20c&utm_medium=own&utm_source=a%26b#top"


@pytest.mark.parametrize(
    ("title", "slug"),
    [("Héllo, Wörld’s End!", "hello-worlds-end"), ("नमस्ते दुनिया", "नमस्ते-दुनिया"), ("!!!", "")],
)
def test_slugs(title, slug):
    assert slugify(title) == slug


def test_spellings_of_an_address_share_a_key():
    assert address_key("http://www.A.example/caf%C3%A9/?utm_source=x#a") == address_key(
        "https://a.example/café"
    )
    assert address_key("https://a.example/?p=1") != address_key("https://a.example/?p=2")


def test_markdown_is_sanitised_and_keeps_its_uploads():
    html = to_html(
        '<script>x()</script>\n\n![A](media:3) [b](javascript:x) `<img src="media:4">`\n\n```py\n1\n```'
    )
    assert "script>" not in html
    assert 'href="javascript' not in html
    assert 'class="language-py"' in html
    assert uploaded_images(html) == [3]


def test_footnotes_keep_their_text_and_links():
    html = to_html('Strong.[^why] <a id="main">x</a>\n\n[^why]: Twelve')
    assert '<a href="#fn1" id="fnref1">' in html
    assert '<li id="fn1"><p>Twelve' in html
    assert "main" not in html
