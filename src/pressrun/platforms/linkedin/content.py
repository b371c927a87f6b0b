"""What a LinkedIn post shows below its words: a poll, its media, or else a link card."""

from pressrun.core.jsontypes import Json
from pressrun.platforms.linkedin import little_text
from pressrun.platforms.linkedin.options import poll_of
from pressrun.platforms.options import LINK_PREVIEW
from pressrun.platforms.post import Post


def content_of(post: Post) -> Json | None:
    if poll := poll_of(post):
        return {"poll": poll}
    if post.media:
        shown = [
            {"id": urn, "title" if file.is_video else "altText": file.alt} if file.alt else {"id": urn}
            for urn, file in zip(post.uploaded, post.media, strict=True)
        ]
        return {"media": shown[0]} if len(shown) == 1 else {"multiImage": {"images": shown}}
    card = _link_card(post)
    return {"article": card} if card else None


def words_of(item: Json) -> str:
    """The text of a post as LinkedIn returns it. A poll's is its question."""
    poll = (item.get("content") or {}).get("poll")
    return little_text.plain(item["commentary"]) or (str(poll["question"]) if poll else "")


def _link_card(post: Post) -> Json:
    """The API builds no link preview by itself."""
    article = post.article
    if not (article and article.url and LINK_PREVIEW.of(post.options)):
        return {}
    card = {
        "source": article.url,
        "title": (article.title or article.url)[:200],
        "description": article.excerpt[:256],
        "thumbnail": next(iter(post.uploaded), ""),
    }
    return {name: value for name, value in card.items() if value}
