"""YouTube, by its upload page. The text is the video's description."""

from pressrun.core.jsontypes import Json
from pressrun.platforms.base import Platform


class YouTube(Platform):
    label = "YouTube"
    manual_only = True
    needs_url = False
    longest_text = 5000

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        return "https://www.youtube.com/upload"


PLATFORM = YouTube()
