import pytest

from pressrun.core.errors import BadInput, TooLarge
from pressrun.core.time import to_iso
from pressrun.core.wallclock import parse_time, parse_zone
from pressrun.sources import markdown

YAML = """---
title: Café ☕ or “cold brew”
date: 2027-03-01T10:00:00+01:00
tags: [coffee, cold brew]
description: A jar.
---

First.
"""
TOML = """+++
title = 'Café ☕ or “cold brew”'
date = 2027-03-01T10:00:00+01:00
tags = ["coffee", "cold brew"]
description = "A jar."
draft = false
+++
First.
"""
JSON = """{
  "title": "Café ☕ or “cold brew”", "date": "2027-03-01T10:00:00+01:00",
  "tags": ["coffee", "cold brew"], "description": "A jar.", "draft": false
}
First.
"""


@pytest.fixture
def read(tmp_path):
    def read(front="", body="Text.", *, name="post.md", whole=None, files=()):
        for each in (name, *files):
            (tmp_path / each).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / each).touch()
        title = "" if "title" in front.lower() else "title: Brew\n"
        text = f"---\n{title}{front}\n---\n{body}" if whole is None else whole
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return markdown.read(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "whole",
    [
        TOML,
        JSON,
        YAML.replace("\n", "\r\n"),
        YAML.replace("\n", "\r"),
        YAML.encode("utf-8-sig"),
        YAML.encode("utf-16"),
        "\n\n" + YAML.replace("---\n", "--- \n"),
        YAML.replace("title", "Title").replace("tags", "TAGS"),
        YAML.replace("[coffee, cold brew]", "coffee, cold brew"),
        YAML.replace("[coffee, cold brew]", "\n  - coffee\n  - cold brew\n  -"),
        YAML.replace("description: A jar.", "params:\n  description: >\n    A jar."),
        YAML.replace("First.", "# Café ☕ or “cold brew”\n\nFirst."),
        YAML.replace("---\n\n", "image: ~\nauthor: null\ncategories: []\n...\n"),
    ],
)
def test_every_way_of_writing_one_article_gives_the_same(read, whole):
    clean, other = read(whole=YAML), read(whole=whole)
    assert clean.article["title"] == "Café ☕ or “cold brew”"
    assert (clean.article["tags"], clean.article["body"]) == (["coffee", "cold brew"], "First.")
    assert (other.article, other.date, other.draft) == (clean.article, clean.date, False)


def test_a_windows_code_page_is_read(read):
    assert read(whole="# Café “brew”\n\nÜber.".encode("cp1252")).article["title"] == "Café “brew”"


@pytest.mark.parametrize("title", ["No", "1984", "3.10", "10:30", "2027-03-01", "off", "0x10"])
def test_a_title_stays_as_it_was_typed(read, title):
    assert read(f"title: {title}\ntags: [{title}]").article["tags"] == [title]
    assert read(f"title: {title}").article["title"] == title


@pytest.mark.parametrize(
    ("front", "name", "expected"),
    [
        ("date: 2027-03-01 10:00:00 -0500", "post.md", "2027-03-01T15:00:00Z"),
        ("date: '2027-03-01T10:00:00.000Z'", "post.md", "2027-03-01T10:00:00Z"),
        ("date: 2027-03-01 10:00", "2027-05-05-brew.md", "2027-03-01T09:00:00Z"),
        ("date: 2020-01-01\npublishDate: 2027-03-01 10:00", "post.md", "2027-03-01T09:00:00Z"),
        ("published: 2027-03-01 10:00", "post.md", "2027-03-01T09:00:00Z"),
        ("date: 2027-03-01", "post.md", "2027-02-28T23:00:00Z"),
        ("", "_posts/2027-03-01-brew.md", "2027-02-28T23:00:00Z"),
        ("", "_posts/2027-3-1-brew.md", "2027-02-28T23:00:00Z"),
        ("", "2027-03-01-brew/index.md", "2027-02-28T23:00:00Z"),
    ],
)
def test_dates(read, front, name, expected):
    assert to_iso(parse_time(read(front, name=name).date, parse_zone("Europe/Berlin"))) == expected


@pytest.mark.parametrize(
    ("front", "name", "slug"),
    [
        ("", "post.md", ""),
        ("", "2027-03-01-my-brew.md", "my-brew"),
        ("", "posts/my-brew/index.md", "my-brew"),
        ("slug: own", "2027-03-01-my-brew.md", "own"),
        ("permalink: /blog/own.html", "post.md", "own"),
        ("permalink: /:year/:slug/", "post.md", ""),
    ],
)
def test_slugs(read, front, name, slug):
    assert read(front, name=name).article["slug"] == slug


@pytest.mark.parametrize("written", ["{next: Read on}", "x" * 51])
def test_what_cannot_be_labels_is_left_out_with_a_note(read, written):
    document = read(f"labels: {written}")
    assert document.labels is None and "The labels are not used" in document.notes[-1]


def test_only_jekyll_splits_tags_at_spaces(read):
    assert read("tags: cold brew").article["tags"] == ["cold brew"]
    assert read("tags: cold brew", name="_posts/a.md").article["tags"] == ["cold", "brew"]


def test_the_summary_is_the_excerpt_and_the_description_is_for_search(read):
    article = read("summary: Short\ndescription: Found\nauthor: {name: editorial}").article
    assert (article["excerpt"], article["meta_description"], article["author"]) == (
        "Short",
        "Found",
        "editorial",
    )


def test_without_front_matter_the_opening_heading_is_the_title(read):
    article = read(whole="# Cold *brew* in C#\n\nText.\n\n---\n\nMore.").article
    assert (article["title"], article["body"]) == ("Cold brew in C#", "Text.\n\n---\n\nMore.")


@pytest.mark.parametrize(
    ("whole", "cause"),
    [
        ("---\ntitle: Brew: a guide\n---\nText", "line 2.*in quotes"),
        ("\n---\ntitle: A\ndraft: true\ndraft: false\n---\n", "line 5: draft is set twice"),
        ("---\ntitle: A\ndraft: true\nDraft: false\n---\n", "set twice"),
        ("---\nd: &d {draft: true}\n<<: *d\ntitle: A\n---\n", "in place of <<"),
        ("+++\ntitle = Brew\n+++\n", "line 2"),
        ('{"title": }', "broken"),
        ("---\ntitle: A\nText", "never closes"),
        ("---\ntitle:A\n---\n", "space after the colon"),
        ("---\ntitle: [A]\n---\n", "title .* has to be text"),
        ("---\ntitle: A\ndraft: maybe\n---\n", "true or false"),
        ("---\na: " + "[" * 20_000 + "\n---\n", "nested too deeply"),
        ("+++\na = " + "[" * 20_000 + "\n+++\n", "nested too deeply"),
        ("Only text.", "no title"),
        ("", "no title"),
        (b"PK\x03\x04\x00\x00\x08\x00\x81\x9d\x00", "not a text file"),
    ],
)
def test_a_broken_file_names_itself_and_the_cause(read, whole, cause):
    with pytest.raises(BadInput, match=f"^post.md: .*{cause}"):
        read(whole=whole)


def test_aliases_that_multiply_are_never_expanded(read):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 40)]
    bomb = "\n".join(["a0: &a0 [x]", *levels])
    assert read(f"{bomb}\ntags: *a0").article["tags"] == ["x"]
    for field in ("tags", "title", "author", "image", "channels", "draft"):
        with pytest.raises(BadInput, match="has to be text"):
            read(f"{bomb}\n{field}: *a39")


def test_sizes_are_limited(read):
    with pytest.raises(TooLarge):
        read(body="a" * markdown.LARGEST)
    with pytest.raises(TooLarge):
        read("note: " + "a" * 60_000)


@pytest.mark.parametrize(
    ("written", "becomes"),
    [
        ('![A](a.png "Title")', '![A](media:7 "Title")'),
        ("[![A](./a.png)](./a.png)", "[![A](media:7)](media:7)"),
        ("![A](<my a (1).png>)", "![A](media:7)"),
        ("![A](my%20a%20(1).png)", "![A](media:7)"),
        ("![A](b c.png)", "![A](media:7)"),
        ("![A](a.png#center)", "![A](media:7)"),
        ("![A][one]\n\n[one]: a.png", "![A][one]\n\n[one]: media:7"),
        ("> - ![A](a.png)", "> - ![A](media:7)"),
        ('<img alt="A" src="a.png" width="50">', '<img alt="A" src="media:7" width="50">'),
        ("<img alt='A' src='a.png'>", "<img alt='A' src='media:7'>"),
        ("![A]({{ site.baseurl }}/a.png)", "![A](media:7)"),
        ("![A]({{ '/a.png' | relative_url }})", "![A](media:7)"),
        ('{{< figure src="a.png" alt="A" >}}', '<figure><img src="media:7" alt="A"></figure>'),
    ],
)
def test_a_local_image_becomes_its_upload(read, written, becomes):
    document = read(body=written, files=["a.png", "my a (1).png", "b c.png"])
    assert [image.alt for image in document.images.values()] == ["A"]
    assert document.with_images(dict.fromkeys(document.images, 7))["body"] == becomes


@pytest.mark.parametrize(
    "body",
    [
        "```\n![A](a.png) {% if x %}\n```",
        "Text.\n\n    ![A](a.png)",
        "- item\n\n  ~~~\n  <img src='a.png'>\n  ~~~",
        "`![A](a.png)` and `{{< youtube x >}}`",
        "\\![A](https://example.com/a.png)",
        "<!-- ![A](a.png) {% if x %} -->",
        "![A](https://example.com/a.png) ![B]( //example.com/b.png)",
    ],
)
def test_what_is_not_a_local_image_stays_as_it_is(read, body):
    document = read(body=body)
    assert (document.images, document.with_images({})["body"]) == ({}, body)


@pytest.mark.parametrize("tag", ["{{< youtube x >}}", "{% include a.html %}", "{{ site.title }}"])
def test_a_template_tag_is_refused_since_readers_would_see_it(read, tag):
    with pytest.raises(BadInput, match=r"Line 5: .* is a shortcode or template tag"):
        read(body=f"Text {tag}")


@pytest.mark.parametrize(
    "front",
    [
        "image: /images/a.png\nimage_alt: A",
        "cover: {image: images/a.png, alt: A}",
        "image: {path: /images/a.png, alt: A}",
        "images: [/images/a.png]\nimageAlt: A",
        "featuredImage: /images/a.png\nfeaturedImageAlt: A",
    ],
)
def test_a_cover_is_found_in_the_site(read, front, tmp_path):
    document = read(front, name="content/posts/a.md", files=["hugo.toml", "static/images/a.png"])
    assert document.images[document.cover].path == tmp_path / "static/images/a.png"
    assert document.with_images({document.cover: 7})["image"] == {"id": 7, "alt": "A"}


def test_an_image_has_to_be_near_the_article(read, tmp_path):
    files = ["private/a.png", "images/a.png", "posts/a.png"]
    assert read(body="![](../images/a.png)", name="posts/a.md", files=files).images
    (tmp_path / "posts/link.png").symlink_to(tmp_path / "private/a.png")
    for address in ("../private/a.png", tmp_path / "private/a.png", "link.png"):
        with pytest.raises(BadInput, match="outside the article's folder"):
            read(body=f"![]({address})", name="posts/a.md")
    with pytest.raises(BadInput, match=r"gone\.png does not exist"):
        read(body="![](gone.png)", name="posts/a.md")


def test_an_image_that_would_be_dropped_is_refused(read):
    with pytest.raises(BadInput, match="'A chart' has no usable address"):
        read(body="![A chart](data:image/png;base64,AAAA)")


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("{% highlight html %}", "{% endhighlight %}"),
        ("{% highlight html linenos %}\n{% raw %}", "{% endraw %}\n{% endhighlight %}"),
        ('{{< highlight html "linenos=table" >}}', "{{< /highlight >}}"),
    ],
)
def test_a_highlight_block_becomes_code_unless_it_is_shown_as_code(read, start, end):
    code = "<script>\n\n  {{ site.title }}"
    block = f"{start}\n{code}\n{end}"
    assert read(body=f"See:\n{block}\nDone.").with_images({})["body"] == f"See:\n```html\n{code}\n```\nDone."
    assert read(body=f"~~~\n{block}\n~~~").with_images({})["body"] == f"~~~\n{block}\n~~~"


@pytest.mark.parametrize("ending", [".md", "/index.md"])
def test_files_whose_names_differ_only_in_their_dates_ask_for_one_slug(read, ending):
    names = ["2027-02-01-old-news", "2027-03-01-news", "2027-04-01-news"]
    paths = [read("", name=name + ending).path for name in names]
    slugs = ["old-news", "news", "news"]
    assert [markdown.read(path).article["slug"] for path in paths] == slugs
    assert [markdown.identity(path).slug for path in paths] == slugs
    assert [markdown.identity(path).has_namesakes for path in paths] == [False, True, True]
