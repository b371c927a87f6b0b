"""TikTok, by its upload page."""

from pressrun.core.jsontypes import Json
from pressrun.platforms.base import MediaRules, Platform
from pressrun.platforms.text import utf16_units


class TikTok(Platform):
    label = "TikTok"
    manual_only = True
    needs_url = False
    longest_text = 4000
    media = MediaRules(required=True)

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        return "https://www.tiktok.com/upload"


PLATFORM = TikTok()
