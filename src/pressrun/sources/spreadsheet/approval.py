"""The many ways in which a spreadsheet says "do not publish this row".

A row that says so becomes a draft. One that may say so, in words that are not understood, is an error.
"""

import re
from typing import Literal, TypeAlias, get_args

from pressrun.core.errors import BadInput
from pressrun.core.machines import Status
from pressrun.sources.spreadsheet.cells import yes_or_no
from pressrun.sources.spreadsheet.dates import is_date, unaccented

# What a column asks. A yes under Draft stops the row, and a yes under Approved allows it. Published
# is unclear: a yes may mean that the row went out already, or that it may go out.
Question: TypeAlias = Literal["stops", "allows", "status", "unclear"]

_STOP = (
    r"drafts?|hold|held|skip(ped)?|ignored?|excluded?|paused?|cancel(l?ed)?|archived?|deleted?|rejected|"
    r"embargo(ed)?|postponed|unpublished|unapproved|wip|entwurf|brouillon|borrador|bozza|rascunho"
)
_GONE_OUT = r"posted|sent|done|tweeted|shared|completed?|gepostet|erledigt"
_APPROVED = (
    r"approved?|approvals?|ready|sign(ed)? ?off|ok(ay)?|confirmed|reviewed|cleared|"
    r"freigabe|freigegeben|approuvee?|validee?|aprobad[oa]|aprovad[oa]|approvat[oa]|goedgekeurd"
)
_PUBLISH = r"publish(ed)?|post(ed)?|send|schedule|use|share|publicar|publier|posten|veroffentlichen"
_NOT = r"not|no|non|don t|dont|never|needs?|requires?|awaiting|pending|nicht|pas|nao|niet"

_NEGATED = re.compile(
    rf"\b({_NOT})\b(?: \w+)? (?:(?P<stop>{_STOP}|{_GONE_OUT})|{_APPROVED}|{_PUBLISH}|review)\b"
)
_QUESTIONS: list[tuple[Question, re.Pattern[str]]] = [
    ("status", re.compile(r"\b(status|statut|estado|stato)\b|^(state|stage|visibility|privacy)$")),
    ("stops", re.compile(rf"\b({_STOP}|{_GONE_OUT})\b|\b(approval|review) (needed|required)$")),
    # Publer reminds a person of a row with a Reminder, and does not publish it.
    ("stops", re.compile(r"^(is )?(private|hidden|disabled|inactive|blocked|pending)$|^reminder\b")),
    ("stops", re.compile(r"^published (at|on|url|link)$")),
    ("allows", re.compile(rf"\b({_APPROVED})\b")),
    (
        "allows",
        re.compile(r"^(is |to |should |auto )?(publish|send|active|enabled|include|final|public|go)$"),
    ),
    ("unclear", re.compile(r"^(is )?(published|live|publicado|publie|veroffentlicht)$")),
]
_VERB = re.compile(rf"(to )?({_PUBLISH}|tweet|queue|go live)( it| this)?")
_RECORD = re.compile(r" (by|at|on|date|until|url|link)$")  # as in Approved by, where any value is a yes
_OWN_STATUSES: dict[str, Status] = {status.replace("_", " "): status for status in get_args(Status)}
_STATUSES: list[tuple[Status, re.Pattern[str]]] = [
    (
        "scheduled",
        re.compile(rf"({_APPROVED})( to \w+)?|publish|schedule|queued?|planned|active|final|public"),
    ),
    ("scheduled", re.compile(r"geplant|programad[oa]|programmee?|listo|pronto")),
    (
        "pending_review",
        re.compile(
            r"((in|for|needs|awaiting|pending|ready for) )?review|(for|needs|awaiting|pending) approval"
        ),
    ),
    ("published", re.compile(rf"{_GONE_OUT}|live|publicad[oa]|publiee?|veroffentlicht")),
    (
        "draft",
        re.compile(
            rf"(on )?({_STOP})|private|idea|to ?do|pending|in progress|not started|"
            rf"({_NOT}) ({_APPROVED}|{_PUBLISH}|edits?|changes|work)"
        ),
    ),
]
_FEW = r"(?:paid |paying )?(?:followers?|members?|subscribers?|connections)"
_AUDIENCE = rf"{_FEW} only|only (?:for )?{_FEW}"
_NARROW = re.compile(rf"{_AUDIENCE}|{_FEW}|paid|unlisted|private")
_REMARK = re.compile(
    rf"^({_AUDIENCE})$|"
    r"^(draft|(on )?hold|skip|cancell?ed|rejected|entwurf|brouillon|borrador)$|"
    r"\b((do not|don t|dont) (publish|post|send|schedule|share|use$)|not (yet )?approved|on hold|"
    r"hold (until|off)|(needs|awaiting|pending) approval|"
    r"no publicar|ne pas publier|nicht (posten|veroffentlichen))\b"
)


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:500])
    return " ".join(re.findall(r"[^\W_]+", unaccented(spaced)))


def is_verb(heading: str) -> bool:
    """Whether a heading is one like Post, which may stand above a yes or a no, or above the post itself."""
    return bool(_VERB.fullmatch(_words(heading)))


def question_of(heading: str) -> Question | None:
    words = _words(heading)
    if negated := _NEGATED.search(words):
        return "allows" if negated["stop"] else "stops"
    return next((question for question, pattern in _QUESTIONS if pattern.search(words)), None)


def known_status(heading: str, text: str) -> Status:
    if status := _status_of(text):
        return status
    if _NARROW.fullmatch(_words(text)):
        raise BadInput(
            f"{heading}: this column says whether a row is ready. For who sees the post, "
            "name the channel in its heading, as in “Visibility (mastodon)”."
        )
    raise BadInput(
        f"{heading}: {text[:40]!r} is not a known status. Write draft or ready, or leave it empty."
    )


def _status_of(text: str) -> Status | None:
    """The status that a cell names, in Pressrun's words or in ordinary ones."""
    words = _words(text)
    return _OWN_STATUSES.get(words) or next(
        (status for status, said in _STATUSES if said.fullmatch(words)), None
    )


def stops(heading: str, question: Question, text: str) -> bool:
    """Whether this cell keeps its row from being published."""
    answer, status = yes_or_no(text), _status_of(text)
    if question in ("status", "unclear") and not text:
        return False
    if question == "unclear":
        raise BadInput(
            f"{heading}: this can mean that the row went out already, or that it may go out. "
            "Rename the column to Posted, or to Approved."
        )
    if question == "status":
        return known_status(heading, text) != "scheduled"
    if answer is not None:
        return answer == (question == "stops")
    if status and (question == "allows" or status != "scheduled"):
        return status != "scheduled"
    if _RECORD.search(_words(heading)) or (question == "stops" and is_date(text)):
        return question == "stops" or _words(text) in ("tbd", "tbc", "pending", "n a", "none", "nobody", "")
    raise BadInput(
        f"{heading}: this may say whether to publish the row, and {text[:40]!r} is neither yes nor no. "
        "Write one of those, or rename the column."
    )


def remark_stops(heading: str, text: str) -> bool:
    """Whether a cell in a column that is not used otherwise, such as Notes, says not to publish."""
    if "visibility" in _words(heading) and _NARROW.fullmatch(_words(text)):
        return True
    return any(_REMARK.search(_words(clause)) for clause in re.split(r"[,.:;!(\n]|\s[-–—]\s", text[:500]))
