"""Real Ghost and real WordPress, each behind a proxy that can lose a reply."""

import re
import secrets
from dataclasses import replace
from html import unescape

import pytest

from pressrun.core.errors import Code
from pressrun.core.time import HOUR, Clock, to_iso
from pressrun.net.verdicts import CannotTell, Reconnect, Rejected, Unknown, Wait
from pressrun.platforms.ghost import api as ghost_api
from pressrun.platforms.wordpress import api as wordpress_api
from tests.platforms.blogs import new_article
from tests.platforms.drive import connect, picture, prepare, send
from tests.servers.proxy import Proxy

BODY = """\
One paragraph, wrapped
over two lines, with [gallery] and C:\\\\temp ☕.

Another.

![A cup](media:1)

[![Linked](media:2)](/about/)

- outer
  - inner
- last

> quoted
>
> twice

```py
a = [1]

b = a < 2
```
"""
SEO = {"meta_title": "Meta", "meta_description": "Described", "canonical_url": "https://example.com/a"}
both = pytest.mark.parametrize("blog", ["ghost", "wordpress"], indirect=True)
ghost = pytest.mark.parametrize("blog", ["ghost"], indirect=True)
wordpress = pytest.mark.parametrize("blog", ["wordpress"], indirect=True)


class RealBlog:
    def __init__(self, name, proxy, channel, platform, connection):
        self.proxy, self.channel, self.platform, self.connection = proxy, channel, platform, connection
        self.is_ghost = name == "ghost"
        self.title = f"Brew {secrets.token_hex(6)}"

    def article(self, **fields):
        return new_article(self.connection, **{"title": self.title, **fields})

    async def send(self, post):
        return await send(self.platform, self.connection, post)

    async def draft(self):
        post = self.article()
        await prepare(self.platform, self.connection, post)
        return post

    async def call(self, method, path, **options):
        reply = await (ghost_api if self.is_ghost else wordpress_api).call(
            self.connection, method, path, **options
        )
        assert reply.ok, reply.text
        return reply.parsed()

    async def posts(self):
        """Every post with this test's title, drafts too."""
        if self.is_ghost:
            params = {"filter": f"title:~'{self.title}'", "formats": "html"}
            return (await self.call("GET", "posts/", params=params))["posts"]
        params = {"search": self.title, "status": "any", "context": "edit", "_embed": 1}
        return await self.call("GET", "wp/v2/posts", params=params)

    async def edit(self, **fields):
        [post] = await self.posts()
        if self.is_ghost:
            body = {"posts": [{**fields, "updated_at": post["updated_at"]}]}
            await self.call("PUT", f"posts/{post['id']}/", json=body)
        else:
            await self.call("POST", f"wp/v2/posts/{post['id']}", json=fields)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def blog(request, real, sandbox, http):
    credentials = dict(real(request.param))
    proxy = Proxy(sandbox, credentials.pop("url"))
    channel = {"platform": request.param, "url": proxy.url, "credentials": credentials}
    return RealBlog(request.param, proxy, channel, *await connect(http, channel))


@pytest.fixture
def whole(blog, tmp_path):
    return blog.article(
        title=f"{blog.title}: Q&A on <b>",
        body=BODY,
        excerpt="Less < more & so on",
        tags=["coffee", "Coffee", "R&D <new>"],
        categories=["Guides & tips"],
        author="tester",
        image=picture(tmp_path, alt="The feature"),
        images={"media:1": picture(tmp_path), "media:2": picture(tmp_path)},
        **SEO,
    )


async def check_body(html, http):
    prose, code = html.split("<pre>")
    words = " ".join(unescape(re.sub(r"<[^>]*>", " ", prose)).split())
    assert words == (
        "One paragraph, wrapped over two lines, with [gallery] and C:\\temp ☕. Another. "
        "outer inner last quoted twice"
    )
    assert "<p>Another.</p>" in prose
    assert "<br" not in html
    assert "a = [1]\n\nb = a < 2" in unescape(code)
    sources = re.findall(r'<img[^>]* src="([^"]*)"', html)
    assert [(await http.fetch(source)).headers["Content-Type"] for source in sources] == ["image/jpeg"] * 2


@ghost
async def test_ghost_holds_the_whole_article(blog, whole, http):
    live = await blog.send(whole)
    [post] = await blog.posts()
    await check_body(post["html"], http)
    assert (post["status"], post["title"], post["slug"]) == ("published", whole.text, whole.article.slug)
    assert {name: post[name] for name in SEO} == SEO
    assert post["custom_excerpt"] == whole.article.excerpt
    assert [tag["name"] for tag in post["tags"]] == ["Guides & tips", "coffee", "R&D <new>"]
    assert (post["primary_author"]["slug"], post["feature_image_alt"]) == ("tester", "The feature")
    assert (post["email"], live.warning, live.url) == (None, None, post["url"])
    assert [(await http.fetch(url)).status for url in (live.url, post["feature_image"])] == [200, 200]


@wordpress
async def test_wordpress_holds_the_whole_article_and_says_what_it_left_out(blog, whole, http):
    live = await blog.send(whole)
    [post] = await blog.posts()
    await check_body(post["content"]["rendered"], http)
    assert (post["status"], post["slug"], post["link"]) == ("publish", whole.article.slug, live.url)
    assert [unescape(post[name]["raw"]) for name in ("title", "excerpt")] == [
        whole.text,
        whole.article.excerpt,
    ]
    assert "<b>" not in post["title"]["rendered"]
    linked = post["_embedded"]
    terms = [{unescape(term["name"]) for term in kind} for kind in linked["wp:term"]]
    assert terms == [{"Guides & tips"}, {"coffee", "R&D <new>"}]
    assert (linked["author"][0]["slug"], linked["wp:featuredmedia"][0]["alt_text"]) == (
        "tester",
        "The feature",
    )
    assert live.warning.startswith("WordPress did not take the meta title, meta description, canonical URL:")
    assert (await http.fetch(live.url)).status == 200


@both
async def test_lost_replies_to_the_draft_and_to_publishing_leave_one_post(blog):
    post = blog.article()
    blog.proxy.swallow("POST", "/posts", body='"draft"')
    blog.proxy.swallow("PUT" if blog.is_ghost else "POST", "/posts", body='"status":"publish')
    with pytest.raises(Unknown):
        await blog.send(post)
    await prepare(blog.platform, blog.connection, post)
    assert await blog.platform.look_up(blog.connection, post) == []
    with pytest.raises(Unknown):
        await blog.send(post)
    assert [call.status for call in blog.proxy.swallowed] == [201, 200]

    [found] = await blog.platform.look_up(blog.connection, post)
    assert found.url.endswith(f"/{post.article.slug}/")
    assert (await blog.send(post)).url == found.url
    assert [str(held["id"]) for held in await blog.posts()] == [found.id]
    with pytest.raises(CannotTell):
        await blog.platform.look_up(blog.connection, replace(post, progress={}))


@both
async def test_an_editors_change_stands_until_a_person_retries(blog):
    post = await blog.draft()
    await blog.edit(title=f"{blog.title} theirs")
    with pytest.raises(Rejected) as refusal:
        await blog.send(post)
    assert refusal.value.code == Code.REMOTE_CHANGED
    [held] = await blog.posts()
    assert (held["status"], "theirs" in str(held["title"])) == ("draft", True)

    live = await blog.send(replace(post, progress={}))
    [held] = await blog.posts()
    assert (str(held["id"]), "theirs" in str(held["title"])) == (live.id, False)


@both
async def test_an_unknown_author_publishes_nothing(blog):
    with pytest.raises(Rejected, match="no author 'test'"):
        await blog.send(blog.article(author="test"))
    assert await blog.posts() == []


@both
async def test_wrong_credentials_ask_for_reconnection_at_every_step(blog, http):
    drafted = await blog.draft()
    credentials = blog.connection.credentials
    secret = "admin_api_key" if blog.is_ghost else "app_password"
    credentials[secret] = credentials[secret][:-8] + "0" * 8
    with pytest.raises(Reconnect):
        await connect(http, {**blog.channel, "credentials": credentials})
    for post in (drafted, blog.article()):
        with pytest.raises(Reconnect):
            await blog.send(post)


@ghost
async def test_ghost_mails_the_newsletter(blog):
    live = await blog.send(blog.article(newsletter="default-newsletter"))
    [post] = await blog.posts()
    assert (post["newsletter"]["slug"], post["email"]["post_id"]) == ("default-newsletter", live.id)


@wordpress
async def test_a_dropped_authorization_header_is_named(blog, http):
    blog.proxy.dropped_headers.add("authorization")
    with pytest.raises(Reconnect, match="drops the Authorization header"):
        await connect(http, blog.channel)


@wordpress
async def test_a_future_post_is_waited_for_and_then_adopted(blog, clock):
    post = await blog.draft()
    await blog.edit(date_gmt=to_iso(clock.now() + HOUR))
    with pytest.raises(Wait) as wait:
        await blog.send(post)
    assert wait.value.notify
    await blog.edit(status="publish", date_gmt=to_iso(clock.now()))
    live = await blog.send(post)
    assert [held["link"] for held in await blog.posts()] == [live.url]


@wordpress
async def test_connecting_notes_the_address_of_the_latest_article(blog, http):
    live = await blog.send(blog.article(categories=["Guides & tips"]))
    [held], (_, connection) = await blog.posts(), await connect(http, blog.channel)
    noted = connection.account["latest_article"]
    assert (noted["url"], noted["slug"], noted["day"]) == (live.url, held["slug"], held["date"][:10])
    assert noted["topics"] == (["guides-tips"] if "class_list" in held else [])


@wordpress
async def test_the_api_root_for_plain_permalinks_publishes_too(blog, tmp_path):
    blog.connection.account["root"] = wordpress_api.ROOTS[1]
    live = await blog.send(blog.article(categories=["Guides & tips"], image=picture(tmp_path)))
    assert [held["link"] for held in await blog.posts()] == [live.url]


@wordpress
@pytest.mark.parametrize("role", ["editor", "author"])
async def test_users_below_administrator_publish_within_their_rights(blog, http, role):
    name = f"{role}{secrets.token_hex(4)}"
    fields = {
        "username": name,
        "email": f"{name}@example.test",
        "password": secrets.token_hex(12),
        "roles": [role],
    }
    user = await blog.call("POST", "wp/v2/users", json=fields)
    login = await blog.call("POST", f"wp/v2/users/{user['id']}/application-passwords", json={"name": "tests"})
    parent = await blog.call("POST", "wp/v2/categories", json={"name": f"Above {name}"})
    child = await blog.call("POST", "wp/v2/categories", json={"name": f"A & {name}", "parent": parent["id"]})
    theirs = await connect(
        http, {**blog.channel, "credentials": {"username": name, "app_password": login["password"]}}
    )

    author = "tester" if role == "editor" else fields["email"]
    await send(*theirs, blog.article(author=author, categories=[f"a & {name}"], tags=[name]))
    [post] = await blog.posts()
    assert (post["status"], post["categories"]) == ("publish", [child["id"]])
    assert post["_embedded"]["author"][0]["slug"] == ("tester" if role == "editor" else name)


@both
async def test_a_copy_is_found_by_its_title_whether_it_is_live_or_on_its_way(blog):
    fields = {"title": f'It\'s "{blog.title}" & more', "copy_check_slug": f"brew-{secrets.token_hex(6)}"}
    first, second = blog.article(**fields), blog.article(**fields)
    for post in (first, second):
        await prepare(blog.platform, blog.connection, post)
    with pytest.raises(Rejected, match="as a draft"):
        await blog.send(second)
    live = await blog.send(first)
    with pytest.raises(Rejected, match=re.escape(live.url)):
        await blog.send(blog.article(**fields))
    await blog.send(blog.article(body="Quite other words.", **fields))


@both
async def test_each_choice_of_an_option_is_kept(blog):
    [option] = blog.platform.post_options
    field = "visibility" if blog.is_ghost else "comment_status"
    for value, _ in option.choices:
        post = blog.article()
        post.options = {option.name: value}
        assert (await blog.send(post)).warning is None
    held = sorted(post[field] for post in await blog.posts())
    assert held == (["members", "paid", "public", "public"] if blog.is_ghost else ["closed", "open", "open"])
