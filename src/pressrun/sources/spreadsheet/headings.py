"""What a column's heading means, in Pressrun's layout, other schedulers' and ordinary words."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from pressrun.core.wallclock import zone_names

Layout: TypeAlias = Literal["Pressrun", "Buffer", "Publer", "Metricool", "Hootsuite"]

HOOTSUITE = ["Time", "Text", "Link"]  # its files have these columns, and no headings

# Each field's heading in an export and in messages, then the other headings that plainly mean it.
_HEADINGS = {
    "id": "Slot ID",
    "status": "Status",
    "time": "Time, When, Date time, Date and time, Scheduled at, Scheduled for, Publish at, Post at, "
    "Send at, Posting time, Post time, Publish time, Publishing time, Send time, Schedule time, "
    "Scheduled time, Scheduled date time, Post at specific time, Uhrzeit, Zeit, Heure, Hora, Ora, Tijd",
    "date": "Date, Posting date, Post date, Publish date, Publishing date, Publication date, Send date, "
    "Schedule date, Scheduled date, Datum, Fecha",
    "zone": "Time zone, Zone, TZ",
    "channels": "Channels, Channel, Kanal, Kanäle, Canal, Canales, Canaux, Kanaal",
    "text": "Text, Message, Caption, Post text, Post copy, Post content, Post caption, Post message, "
    "Tweet text, Nachricht, Texte, Légende, Texto, Mensaje, Legenda, Mensagem, Testo, Tekst, Bericht",
    "hashtags": "Hashtags, Hashtag",
    "link": "Link, Links, URL, Link URL, Lien, Enlace",
    "replies": "Replies, Reply, First comment, First comment text",
    "media": "Media, Media URL, Media URLs, Image URL, Image URLs, Image, Images, Image link, Media link, "
    "Picture URL, Photo URL, Video URL, Video URLs, GIF URL, GIF URLs",
    "alt": "Alt text, Alt texts, Alt, Alt text picture, Image alt, Image alt text",
    "review": "Review",
    "expires": "Expires at, Expires",
    "own": "Per channel",
    "blog": "Blog",
    "url": "Article URL",
    "title": "Title",
    "body": "Body",
    "slug": "Slug",
    "excerpt": "Excerpt",
    "tags": "Tags",
    "categories": "Categories",
    "author": "Author",
    "image": "Article image",
    "image_alt": "Article image alt text",
    "meta_title": "Meta title",
    "meta_description": "Meta description",
    "canonical_url": "Canonical URL",
    "newsletter": "Newsletter",
    "labels": "Labels, Label",
}
# These mean the field only where no column plainly does: beside a Caption, Post is a number or a name.
_VAGUE = {
    "text": "Content, Copy, Post, Tweet, Toot, Inhalt, Beitrag, Contenu, Contenido, Conteúdo, Contenuto",
    "time": "Schedule, Timestamp, Time slot, Hour, Due at, Horario",
    "date": "Due date, Go live date, Published date, Day, Data",
    "channels": "Platform, Platforms, Network, Networks, Social network, Account, Accounts, Profile, "
    "Profiles, Plattform, Plateforme, Réseau, Plataforma, Red social",
    "media": "Picture, Pictures, Photo, Photos, Video, Bild, Imagen, Imagem, Immagine, Foto, Afbeelding",
}
# Networks as files name them, with their platform here.
_NETWORKS = {
    "x": "X, Twitter, Twitter/X, X/Twitter",
    "facebook": "Facebook, FB, Facebook page",
    "instagram": "Instagram, IG",
    "linkedin": "LinkedIn",
    "threads": "Threads",
    "bluesky": "Bluesky, Bsky",
    "mastodon": "Mastodon",
    "telegram": "Telegram",
    "discord": "Discord",
    "slack": "Slack",
    "reddit": "Reddit",
    "pinterest": "Pinterest",
    "tiktok": "TikTok",
    "youtube": "YouTube",
    "google": "GBP, GMB, Google Business Profile",
}

NAMES = {field: headings.partition(",")[0] for field, headings in _HEADINGS.items()}
EXPORTED = tuple(field for field in NAMES if field not in ("date", "zone", "link", "hashtags"))
ARTICLE_TEXTS = (
    *("title", "body", "slug", "excerpt", "author"),
    *("meta_title", "meta_description", "canonical_url", "newsletter"),
)
LISTS = ("media", "alt", "replies", "labels")  # these may fill several columns, such as Image 1 and Image 2

_NOT_USED: dict[Layout, set[str]] = {"Buffer": {"tags"}, "Publer": {"title", "tags"}, "Metricool": {"tags"}}
_EXPLAINED = re.compile("intlformat|separatedby|forthevideo")  # Publer's headings go on to explain themselves
_REMARK = re.compile(r"(.+?)\s*(?:[(\[](.*)[)\]]|[ _](utc|gmt))", re.IGNORECASE)
_FORMAT_WORD = re.compile(r"optional|required|local|iso|8601|24h?|am|pm|d+|m+|y+|h+|s+|ddthh", re.IGNORECASE)


class Heading(NamedTuple):
    field: str
    vague: bool = False
    number: int = 0  # of Image 2
    zone: str = ""  # of Time (UTC)


def letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading[:200]).casefold())


def _by_letters(table: dict[str, str]) -> dict[str, str]:
    return {letters(name): key for key, names in table.items() for name in names.split(",")}


_KNOWN = {name: Heading(field, vague=True) for name, field in _by_letters(_VAGUE).items()}
_KNOWN |= {name: Heading(field) for name, field in _by_letters(_HEADINGS).items()}
_PLATFORMS = _by_letters(_NETWORKS)


def platform_of(network: str) -> str | None:
    return _PLATFORMS.get(letters(network))


def meaning_of(heading: str, layout: Layout = "Pressrun") -> Heading | None:
    heading = heading[:200].strip()
    leading = _EXPLAINED.split(letters(heading))[0]
    if layout == "Publer" and leading in ("comment", "comments"):  # elsewhere they are private notes
        return Heading("replies")
    found = (
        _KNOWN.get(leading)
        or _KNOWN.get(letters(re.split(r"\s[-–—]\s", heading)[0]))
        or _numbered(leading)
        or _with_remark(heading)
    )
    return None if found and found.field in _NOT_USED.get(layout, ()) else found


def _numbered(name: str) -> Heading | None:
    match = re.fullmatch(r"(\D+)(\d\d?)(\D*)", name)
    found = match and _KNOWN.get(match[1] + match[3])
    return Heading(found.field, number=int(match[2])) if match and found and found.field in LISTS else None


def _with_remark(heading: str) -> Heading | None:
    """Such as Text (optional) or Time (UTC). A time's remark has to be understood: it may be a zone."""
    match = _REMARK.fullmatch(heading)
    if not (match and (found := _KNOWN.get(letters(match[1])))):
        return None
    remark = (match[2] or match[3] or "").strip()
    if found.field not in ("time", "date", "expires"):
        return found._replace(vague=True)
    if (remark.lower() in ("utc", "gmt") or "/" in remark) and remark.lower() in zone_names():
        return found._replace(zone=remark) if found.field != "expires" else None
    return found if all(map(_FORMAT_WORD.fullmatch, re.findall(r"\w+", remark))) else None


def layout_of(headings: Sequence[str]) -> Layout:
    fields = {meaning.field for heading in headings if (meaning := meaning_of(heading))}
    written = " ".join(map(letters, headings))
    if fields & {"id", "blog", "url", "body"}:
        return "Pressrun"
    if "pictureurl1" in written or ("draft" in written and any(map(platform_of, headings))):
        return "Metricool"
    if _EXPLAINED.search(written) or "postsubtype" in written or any("(s)" in each for each in headings):
        return "Publer"
    return "Buffer" if "postingtime" in written and "title" not in fields else "Pressrun"
