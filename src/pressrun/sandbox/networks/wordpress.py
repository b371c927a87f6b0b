"""WordPress's REST API, with Yoast SEO or Rank Math on request."""

import re
from base64 import b64decode
from datetime import datetime
from html import unescape
from math import ceil
from typing import Literal

from aiohttp import web

from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE, Clock, Duration, Instant, from_iso, to_datetime
from pressrun.sandbox.network import Refusal, route
from pressrun.sandbox.networks.blog import Blog, Site, page_of, saving, slugify

API = "/{site}/wp-json/wp/v2"
TEXTS = ("title", "content", "excerpt")
YOAST = ("_yoast_wpseo_title", "_yoast_wpseo_metadesc")
_AUTHOR = ("edit_posts", "publish_posts", "upload_files")
_EDITOR = (*_AUTHOR, "edit_others_posts", "manage_categories", "unfiltered_html")
ROLES = {
    "contributor": ("edit_posts",),
    "author": _AUTHOR,
    "editor": _EDITOR,
    "administrator": (*_EDITOR, "list_users"),
}


def refusal(status: int, code: str, message: str, **data: object) -> Refusal:
    return Refusal(status, {"code": code, "message": message, "data": {"status": status, **data}})


def _gmt(instant: Instant) -> str:
    return to_datetime(instant).strftime("%Y-%m-%dT%H:%M:%S")


def _embedded(site: Site, entry: Json) -> Json:
    terms = [[t for t in site.terms.values() if t["id"] in entry[kind]] for kind in ("categories", "tags")]
    images = [image for image in site.images.values() if image["id"] == entry["featured_media"]]
    return {"wp:term": terms, "wp:featuredmedia": [{"source_url": image["url"]} for image in images]}


class WordPress(Blog):
    live = "publish"

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.role = "administrator"
        self.plugin: Literal["yoast", "rankmath"] | None = None
        self.drops_authorization = False
        self.postpones: Duration = 0  # as a plugin might: publishing dates the post this far ahead
        self.folder = ""  # of each post's address, as a format for its date

    def account(self, name: str) -> Json:
        site = self.site(name)
        credentials = {"username": site.users[0]["slug"] or "owner", "app_password": self.issue(name)}
        return {"platform": "wordpress", "url": site.url, "credentials": credentials}

    def run_cron(self) -> None:
        """Publish the scheduled posts whose time has come."""
        for entry_id, entry in list(self.entries.items()):
            if entry["status"] == "future":
                self.edit(entry_id, status=self.live)

    def stamp(self, entry: Json) -> None:
        entry["modified_gmt"] = _gmt(self.clock.now())
        if entry["status"] == self.live:
            entry["date_gmt"] = entry.get("date_gmt") or _gmt(self.clock.now() + self.postpones)
            if from_iso(entry["date_gmt"]) >= self.clock.now() + MINUTE:
                entry["status"] = "future"

    def shown(self, site: Site, entry: Json) -> tuple[str, list[Json]]:
        feature = [image for image in site.images.values() if image["id"] == entry["featured_media"]]
        return unescape(re.sub(r"<[^<>]*>", "", entry["title"])), feature + self.images_in(
            site, entry["content"]
        )

    @route("GET", f"{API}/users/me", "auth")
    async def me(self, request: web.Request) -> web.Response:
        user = self._admit(request, "rest_not_logged_in").users[0]
        rights = dict.fromkeys(ROLES[self.role], True)
        return web.json_response(
            {**user, "username": user["slug"], "roles": [self.role], "capabilities": rights}
        )

    @route("GET", f"{API}/users", "prepare")
    async def users(self, request: web.Request) -> web.Response:
        edit = request.query.get("context") == "edit"
        site = self._admit(request, "rest_forbidden_context", "list_users" if edit else "edit_posts")
        fields = ("name", "slug", "email") if edit else ("name", "slug")
        users = [{name: user[name] for name in ("id", *fields)} for user in site.users]
        return self._search(request, users, fields)

    @route("GET", f"{API}/{{kind:tags|categories}}", "prepare")
    async def terms(self, request: web.Request) -> web.Response:
        terms = self.sites[request.match_info["site"]].terms
        found = [term for (kind, _), term in terms.items() if kind == request.match_info["kind"]]
        return self._search(request, found, ("name", "slug"))

    @route("POST", f"{API}/{{kind:tags|categories}}", "prepare")
    async def add_term(self, request: web.Request) -> web.Response:
        kind, name = request.match_info["kind"], (await request.json())["name"]
        site = self._admit(
            request, "rest_cannot_create", "edit_posts" if kind == "tags" else "manage_categories"
        )
        if known := site.terms.get((kind, name.casefold())):
            raise refusal(400, "term_exists", "A term with that name exists.", term_id=known["id"])
        term = site.terms[kind, name.casefold()] = {"id": self.new_id(), "name": name, "slug": slugify(name)}
        return web.json_response(term, status=201)

    @route("POST", f"{API}/media", "prepare")
    async def upload(self, request: web.Request) -> web.Response:
        image = await self.take_image(self._admit(request, "rest_cannot_create", "upload_files"), request)
        if not image:
            message = "Sorry, you are not allowed to upload this file type."
            raise refusal(500, "rest_upload_sideload_error", message)
        return web.json_response({"id": image["id"], "source_url": image["url"]}, status=201)

    @route("GET", f"{API}/posts", "look_up")
    async def browse(self, request: web.Request) -> web.Response:
        statuses = request.query.get("status", self.live).split(",")
        if statuses != [self.live] and not self._logged_in(request):
            details = {"status": {"code": "rest_forbidden_status", "message": "Status is forbidden."}}
            raise refusal(400, "rest_invalid_param", "Invalid parameter(s): status", details=details)
        site = self.sites[request.match_info["site"]]
        slugs = [request.query["slug"]] if "slug" in request.query else reversed(site.slugs)
        found = [site.slugs[slug] for slug in slugs if slug in site.slugs]
        found = [entry for entry in found if entry["status"] in statuses or statuses == ["any"]]
        words = request.query.get("search", "").casefold().split()
        found = [entry for entry in found if all(word in entry["title"].casefold() for word in words)]
        if "include" in request.query:
            found = [entry for entry in found if str(entry["id"]) in request.query["include"].split(",")]
        found.sort(key=lambda entry: entry.get("date_gmt") or entry["modified_gmt"], reverse=True)
        shown = [self._view(site, entry) for entry in page_of(request, found, "per_page", 10)]
        if found and not shown:
            raise refusal(400, "rest_post_invalid_page_number", "The page number is too large.")
        if "_embed" in request.query:
            shown = [view | {"_embedded": _embedded(site, view)} for view in shown]
        pages = ceil(len(found) / int(request.query.get("per_page", 10)))
        return web.json_response(shown, headers={"X-WP-TotalPages": str(pages)})

    @route("GET", f"{API}/posts/{{id}}", "look_up")
    async def read(self, request: web.Request) -> web.Response:
        site = self._admit(request, "rest_forbidden_context")
        return web.json_response(self._view(site, self._entry(site, request.match_info["id"])))

    @route("GET", f"{API}/pages", "look_up")
    async def pages(self, request: web.Request) -> web.Response:
        """A simulated site has only posts."""
        return web.json_response([])

    @route("GET", f"{API}/comments", "read")
    async def comments(self, request: web.Request) -> web.Response:
        """Only their number is simulated. A post that is not live has none."""
        post = self._shown.get(request.query["post"])
        return web.json_response([], headers={"X-WP-Total": str(post.counts["replies"] if post else 0)})

    @route("POST", f"{API}/posts", saving)
    async def create(self, request: web.Request) -> web.Response:
        site = self._admit(request, "rest_cannot_create")
        sent = await request.json()
        if "id" in sent:
            raise refusal(400, "rest_post_exists", "Cannot create existing post.")
        entry: Json = {
            "id": self.new_id(),
            "status": "draft",
            "author": site.users[0]["id"],
            "featured_media": 0,
            "comment_status": "open",
        }
        entry |= {"tags": [], "categories": [], "meta": {}, **dict.fromkeys(TEXTS, "")}
        self._save(site, entry, sent)
        return web.json_response(self._view(site, entry), status=201)

    @route("POST", f"{API}/posts/{{id}}", saving)
    async def update(self, request: web.Request) -> web.Response:
        site = self._admit(request, "rest_cannot_edit")
        entry = self._entry(site, request.match_info["id"])
        self._save(site, entry, await request.json())
        return web.json_response(self._view(site, entry))

    @route("POST", "/{site}/wp-json/rankmath/v1/updateMeta", "prepare")
    async def rank_math(self, request: web.Request) -> web.Response:
        if self.plugin != "rankmath":
            raise refusal(404, "rest_no_route", "No route was found matching the URL.")
        sent = await request.json()
        entry = self._entry(self._admit(request, "rest_cannot_edit"), str(sent["objectID"]))
        entry["meta"] = {key: value for key, value in (entry["meta"] | sent["meta"]).items() if value}
        return web.json_response({"slug": True, "schemas": []})

    def _logged_in(self, request: web.Request) -> bool:
        header = "" if self.drops_authorization else request.headers.get("Authorization", "")
        password = b64decode(header.removeprefix("Basic ")).decode().rpartition(":")[2]
        return self.tokens.get(re.sub(r"[\W_]", "", password)) == request.match_info["site"]

    def _admit(self, request: web.Request, code: str, right: str = "edit_posts") -> Site:
        if not self._logged_in(request):
            raise refusal(401, code, "You are not currently logged in.")
        self._require(right, code)
        return self.sites[request.match_info["site"]]

    def _require(self, right: str, code: str) -> None:
        if right not in ROLES[self.role]:
            raise refusal(403, code, "Sorry, you are not allowed to do that.")

    def _entry(self, site: Site, entry_id: str) -> Json:
        if entry := self.own(site, entry_id):
            return entry
        raise refusal(404, "rest_post_invalid_id", "Invalid post ID.")

    def _save(self, site: Site, entry: Json, sent: Json) -> None:
        if sent.get("status") == self.live:
            self._require("publish_posts", "rest_cannot_publish")
        if sent.get("author", site.users[0]["id"]) != site.users[0]["id"]:
            self._require("edit_others_posts", "rest_cannot_edit_others")
            if all(user["id"] != sent["author"] for user in site.users):
                raise refusal(400, "rest_invalid_author", "Invalid author ID.")
        fields = {
            name: sent[name]
            for name in (*TEXTS, "status", "slug", "author", "date_gmt", "password", "comment_status")
            if name in sent
        }
        for kind in {"tags", "categories"} & sent.keys():
            if not all(isinstance(term, int) for term in sent[kind]):
                raise refusal(400, "rest_invalid_param", f"Invalid parameter(s): {kind}")
            fields[kind] = sent[kind]
        if feature := sent.get("featured_media"):
            fields["featured_media"] = (
                feature if any(one["id"] == feature for one in site.images.values()) else 0
            )
        elif feature == 0:
            fields["featured_media"] = 0
        if self.plugin == "yoast":
            fields["meta"] = entry["meta"] | {
                key: value for key, value in sent.get("meta", {}).items() if key in YOAST
            }
        self.store(site, entry, fields)

    def _search(self, request: web.Request, found: list[Json], fields: tuple[str, ...]) -> web.Response:
        words = request.query.get("search", "").casefold()
        found = [item for item in found if any(words in item[name].casefold() for name in fields)]
        return web.json_response(page_of(request, found, "per_page", 10))

    def _view(self, site: Site, entry: Json) -> Json:
        date = entry.get("date_gmt") or entry["modified_gmt"]
        folder = datetime.fromisoformat(date).strftime(self.folder)
        path = f"{folder}{entry['slug']}/" if entry["status"] == self.live else f"?p={entry['id']}"
        texts = {name: {"raw": entry[name], "rendered": entry[name]} for name in TEXTS}
        for name in ("content", "excerpt"):
            texts[name]["protected"] = bool(entry.get("password"))
        meta = {key: entry["meta"].get(key, "") for key in YOAST} if self.plugin == "yoast" else []
        return {
            "date_gmt": entry["modified_gmt"],
            "date": date,
            **entry,
            **texts,
            "meta": meta,
            "link": f"{site.url}/{path}",
            "guid": {"rendered": f"{site.url}/?p={entry['id']}"},
            "permalink_template": f"{site.url}/%postname%/",
            "_links": {"wp:action-unfiltered-html": []} if "unfiltered_html" in ROLES[self.role] else {},
        }


NETWORK = WordPress
