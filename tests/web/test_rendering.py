import pytest

from pressrun.web.rendering import article_html, web_address


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", " https://a.example", "data:text/html,a", "//a", None]
)
def test_only_a_web_address_becomes_a_link(address):
    assert web_address(address) is None


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("<script>alert(1)</script>Hi", "Hi"),
        ("![A cup](media:7)", '<img src="/w/1/media/7" alt="A cup">'),
        ("![A cup](https://a.example/a.png)", 'rel="noreferrer">Image: A cup</a>'),
        ('<img alt="a > b" src="/signout">', "Image: a &gt; b</a>"),
        (
            '<a title="a > b" href="javascript:alert(1)">go</a> [mail](mailto:a@example.com)',
            "<a>go</a> <a>mail</a>",
        ),
        ("[go](https://a.example/?a=1&b=2 'Title')", '<a href="https://a.example/?a=1&amp;b=2"'),
        ("| a |\n|--:|\n| 1 |", '<td data-line="3" class="align-right">'),
    ],
)
def test_an_article_is_shown_with_nothing_that_runs_or_loads_from_elsewhere(markdown, shown):
    assert shown in article_html(markdown, "/w/1")
