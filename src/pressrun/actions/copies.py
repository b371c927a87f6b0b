"""Stored copies of media that was given by address.

The file at an address can be swapped after a reviewer has approved it. So a slot that goes to review gets an
upload in place of each address: in its attachments, its cover and its article's body.
"""

from concurrent.futures import ThreadPoolExecutor

from pressrun.actions import media
from pressrun.actions.caller import Caller
from pressrun.core.errors import BadInput, TooLarge
from pressrun.core.jsontypes import Json

MOST = 2000  # addresses in one request
_AT_ONCE = 4


class Copies:
    """Fetching may not hold a lock. So a first try at saving only collects the addresses, in `missing`."""

    def __init__(self, caller: Caller, *, cover_optional: bool = False) -> None:
        """With `cover_optional`, a cover that cannot be fetched is left out, since nobody chose it."""
        self.missing: set[str] = set()
        self._caller = caller
        self._cover_optional = cover_optional
        self._fetched: dict[str, int | str] = {}  # by address: the upload's id, or why there is none

    def fetch(self) -> None:
        """Store what is missing. A failure is raised later, by the slot that needs the file."""
        if len(self.missing) > MOST:
            raise TooLarge(f"At most {MOST:,} files can be fetched for review at once. Send fewer posts.")
        addresses = sorted(self.missing)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            self._fetched.update(zip(addresses, pool.map(self._upload, addresses), strict=True))
        self.missing.clear()

    def _upload(self, address: str) -> int | str:
        try:
            return media.upload_url(self._caller, address)["id"]
        except BadInput as problem:
            return problem.message

    def _id(self, address: str) -> int | None:
        found = self._fetched.get(address)
        if isinstance(found, str):
            raise BadInput(f"Media is stored before it is reviewed, and that failed. {found}")
        if found is None:
            self.missing.add(address)
        return found

    def _reference(self, reference: Json) -> Json:
        if "url" not in reference or (id := self._id(reference["url"])) is None:
            return reference
        return {"id": id} | {name: value for name, value in reference.items() if name != "url"}

    def in_media(self, references: list[Json] | None) -> list[Json] | None:
        return references and [self._reference(reference) for reference in references]

    def in_own(self, own: Json | None) -> Json | None:
        """For what was given for one channel alone."""
        return own | {"media": self.in_media(own["media"])} if own and "media" in own else own

    def in_article(self, article: Json | None, *, live: bool) -> Json | None:
        """The body of an article that is `live` is not sent, so it stays as it is."""
        if article is None:
            return None
        article = dict(article)
        if cover := article.pop("image", None):
            try:
                article["image"] = self._reference(cover)
            except BadInput:
                if not self._cover_optional:
                    raise
        return article
