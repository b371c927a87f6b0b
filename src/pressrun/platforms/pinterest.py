"""Pinterest, by its page for saving a link. The text is the Pin's description."""

from pressrun.core.jsontypes import Json
from pressrun.platforms.base import MediaRules, Platform
from pressrun.platforms.link_site import split
from pressrun.platforms.text import link


class Pinterest(Platform):
    label = "Pinterest"
    manual_only = True
    needs_url = False
    longest_text = 800
    media = MediaRules(required=True)

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        # A link in a description cannot be clicked, so it becomes the Pin's own.
        words, url = split(text, url)
        if not url:
            return "https://www.pinterest.com/pin-creation-tool/"
        return link("https://www.pinterest.com/pin/create/button/", url=url, description=words or title)


PLATFORM = Pinterest()
