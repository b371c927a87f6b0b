import pytest

from pressrun.core.errors import BadInput
from pressrun.platforms.reply import Reply
from pressrun.sources import feeds, pages
from pressrun.sources.feeds.entries import MAX_ENTRIES
from pressrun.sources.feeds.xml_feed import MAX_TAGS
from pressrun.sources.pages import Page
from tests.sources.sites import item, rss

LINK = "https://blog.example/a"


def reply(body, kind="application/xml"):
    return Reply(200, {"Content-Type": kind}, body if isinstance(body, bytes) else body.encode(), 0, LINK)


def only(body):
    [entry] = feeds.read(reply(body)).entries
    return entry


def atom(inside):
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id>{inside}</entry></feed>'


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("It&#8217;s Q&#038;A", "It’s Q&A"),
        ("Tea &amp;amp; it&amp;#8217;s", "Tea & it’s"),
        ("<![CDATA[Tea & milk &#8211; 1 < 2]]>", "Tea & milk – 1 < 2"),
        ("The &lt;div&gt; element and Vec&lt;T&gt;", "The <div> element and Vec<T>"),
        ("<![CDATA[A <em><b>very</b> good</em> cup]]>", "A very good cup"),
        ("<![CDATA[AT&T, ?a=1&copy=2]]>", "AT&T, ?a=1&copy=2"),
        ("\n  Two\n  lines&#160;here ", "Two lines here"),
        ("Tea&nbsp;&mdash; and & milk", "Tea — and & milk"),
    ],
)
def test_an_rss_title_is_what_a_reader_sees(written, seen):
    assert only(rss(item(written, LINK))).title == seen


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("<title>Write &amp;amp; as &lt;b&gt;x&lt;/b&gt;</title>", "Write &amp; as <b>x</b>"),
        ('<title type="html">&lt;b&gt;Tea&lt;/b&gt; &amp;amp; &amp;lt;div&amp;gt;</title>', "Tea & <div>"),
        (
            '<title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><i>A</i> &amp; B</div></title>',
            "A & B",
        ),
    ],
)
def test_an_atom_title_follows_its_type(written, seen):
    assert only(atom(written)).title == seen


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_a_feeds_own_encoding_is_used(encoding):
    body = rss(item("Café", LINK)).replace("?>", f' encoding="{encoding}"?>')
    assert only(body.encode(encoding)).title == "Café"


def test_an_entry_brings_its_excerpt_tags_and_image():
    more = (
        "<description><![CDATA[<p>One &amp; two.</p><p>Three<script>x()</script></p>]]></description>"
        "<category>Cold brew</category><category>Uncategorized</category>"
        '<media:content url="/cup.jpg" medium="image"/>'
    )
    article = only(rss(item("A", "/posts/a b", more=more))).article(Page())
    assert (article.url, article.excerpt) == ("https://blog.example/posts/a%20b", "One & two. Three")
    assert (article.tags, article.image.url) == (["Cold brew"], "https://blog.example/cup.jpg")


@pytest.mark.parametrize("body", [rss(item("A", "javascript:alert(1)")), rss(item("A", guid="17")), atom("")])
def test_only_a_web_address_is_a_link(body):
    assert only(body).url is None


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: "<!doctype html><html><p>Down for maintenance", "not an RSS, Atom or JSON feed"),
        (lambda: "/etc/hostname", "not an RSS, Atom or JSON feed"),
        (lambda: rss(item("A", LINK))[:-20], "breaks off"),
        (lambda: rss(*["<item/>"] * (MAX_ENTRIES + 1)), "5,000 entries"),
        (lambda: rss(item("A", more="<category>a</category>" * 501)), "categories"),
        (lambda: rss("<a>" * MAX_TAGS), "tags"),
        (lambda: rss().replace("?>", '?><!DOCTYPE rss [<!ENTITY a "aaaa">]>'), "entities"),
    ],
)
def test_what_is_no_whole_feed_of_a_usual_size_is_refused(make, words):
    with pytest.raises(BadInput, match=words):
        feeds.read(reply(make()))


def test_a_page_without_open_graph_tags_gives_its_own_title_and_description():
    markup = (
        '<meta charset="latin-1"><title>\n Café &amp; tea</title><meta name=Description content="A &quot;B">'
    )
    page = pages.read(reply(f"{markup}<svg><title>Icon</title></svg>".encode("latin-1"), "text/html"))
    assert (page.title, page.excerpt, page.image) == ("Café & tea", 'A "B', None)
