"""The parts of the docs that come from the code. `python -m tests.docs.generated` writes them anew."""

import re
from pathlib import Path

from pressrun import platforms
from pressrun.core.machines import SLOT, TARGET
from pressrun.core.time import format_duration, spoken_duration

DOCS = Path(__file__).parents[2] / "docs"


def support():
    rows = ["| Platform | Length | Images | Video | Replies | Sign-in | Manual mode |", "|---" * 7 + "|"]
    for name in platforms.NAMES:
        platform = platforms.get(name)
        limit, media = platform.limit({}), platform.media
        link, other_link = (
            platform.composer_url(url, url=url, title="a", server="", options={})
            for url in ("https://a.example", "https://b.example")
        )
        cells = [
            f"[{platform.label}](#{platform.label.lower().replace(' ', '-')}) `{name}`",
            "article" if platform.is_blog else limit and f"{limit:,}",
            "in the article" if platform.is_blog else "by hand" if platform.manual_only else media.images,
            "by hand"
            if platform.manual_only
            else media.video_size and f"{media.video_size // 1_000_000:,} MB",
            platform.replies,
            platform.sign_in and "OAuth",
            not platform.is_blog and ("composer link" if link != other_link else "copy the text"),
        ]
        rows.append("| " + " | ".join(str(cell or "–") for cell in cells) + " |")
    return "\n".join(rows)


def abilities():
    rows = ["| Platform | Correct | Withdraw |", "|---" * 3 + "|"]
    for each in map(platforms.get, platforms.NAMES):
        if not each.manual_only:
            rows.append(f"| {each.label} | {ability(each.corrects)} | {ability(each.withdraws)} |")
    return "\n".join(rows)


def ability(able):
    if not able:
        return "–"
    window = f", for {format_duration(able.within)}" if able.within else ""
    return (
        f"Yes{window}" + ("" if able.polls else ", but not a poll") + (f": {able.note}" if able.note else "")
    )


def options():
    rows = ["| Platform | Option | Takes |", "|---" * 3 + "|"]
    for platform in map(platforms.get, platforms.NAMES):
        for number, option in enumerate(platform.post_options):
            rows.append(
                f"| {'' if number else platform.label} | `{option.name}` | {takes(option, platform)} |"
            )
    return "\n".join(rows)


def takes(option, platform):
    if option.choices:
        return ", ".join(f"`{value}`" for value, _ in option.choices)
    if option.kind == "list":
        question = f"; a question of {platform.longest_question}" if platform.longest_question else ""
        return f"2 to {option.most} choices of {option.longest} characters{question}"
    if option.span:
        return " to ".join(" ".join(spoken_duration(end).split()[:2]) for end in option.span)
    return option.takes


def counts():
    rows = ["| Network | Gives | Read | Posts in a batch | Rest between batches |", "|---" * 5 + "|"]
    for platform in map(platforms.get, platforms.NAMES):
        if reader := platform.counts:
            when = "once turned on" if reader.opt_in else "always"
            cells = platform.label, reader.gives, when, str(reader.batch), format_duration(reader.rest)
            rows.append("| " + " | ".join(cells) + " |")
    return "\n".join(rows)


PARTS = {
    ("lifecycle.md", "slot"): lambda: f"```mermaid\n{SLOT.diagram()}\n```",
    ("lifecycle.md", "target"): lambda: f"```mermaid\n{TARGET.diagram()}\n```",
    ("counts.md", "counts"): counts,
    ("channels.md", "support"): support,
    ("channels.md", "abilities"): abilities,
    ("channels.md", "options"): options,
}


def regenerated(page, part):
    opening, closing = f"<!-- generated: {part} -->\n", "<!-- end -->"
    fresh = opening + PARTS[page, part]() + "\n" + closing
    text, count = re.subn(
        f"{opening}.*?{closing}", lambda _: fresh, (DOCS / page).read_text(), flags=re.DOTALL
    )
    assert count == 1
    return text


if __name__ == "__main__":
    for page, part in PARTS:
        (DOCS / page).write_text(regenerated(page, part))
