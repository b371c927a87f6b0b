"""No page, refusal or message shows the API's words: "slot", "target", or a field's internal name."""

import ast
import re
from pathlib import Path

import pressrun
from pressrun.actions import slots, targets
from pressrun.wording import labelled
from tests.web.furnished import filled, furnish, pages_of, routes_of

SOURCE = Path(pressrun.__file__).parent
API_WORDS = re.compile(r"(?i:\b(?:slot|target)s?\b)|(?<![\w/=&?{.:-])[a-z]+(?:_[a-z]+)+(?![\w=}@-])")
NEVER_ON_A_PAGE = {
    "Say which with if_unsure: update or add.",
    "Answer with after_restore: check, new or done.",
}
READ_ALOUD = ("aria-label", "title", "placeholder", "alt")


def api_words(text):
    return [text[max(0, found.start() - 40) : found.end() + 40] for found in API_WORDS.finditer(text)]


def shown_on(page):
    """Without what is quoted exactly: a command, or a network's own reply."""
    prose = re.sub(r"(?s)<(code|pre|textarea)\b.*?</\1>|<[^>]*>", " ", page.html)
    return " ".join([*prose.split(), *(words for name in READ_ALOUD for words in page.attributes(name))])


def test_every_page(world, site, owner):
    furnish(world)
    deleted, cancelled, moved = (world.post("x", text=word, at="2027-03-09 10:00") for word in "ABC")
    slots.cancel(world.owner, cancelled["id"]), slots.delete(world.owner, deleted["id"])
    targets.reschedule(world.owner, moved["targets"][0]["id"], "2027-03-10 10:00")
    world.edit(moved, scheduled_at="2027-03-11 10:00", expires_at="2027-03-12 10:00")
    missing = ["/slots/999", "/targets/999/withdraw", "/w/1/corrections/999", "/w/1/slots?status=failed"]
    paths = [*pages_of(site), f"/slots/{cancelled['id']}", f"/slots/{moved['id']}", *missing]
    assert {path: found for path in paths if (found := api_words(shown_on(owner.open(path))))} == {}


def test_awaiting_review_has_one_name(world, site, owner):
    furnish(world)
    id = world.post("x", at="2027-03-09 10:00", review=True)["id"]
    name = re.compile(r"(?i)\b(?:in|waiting for|awaiting) review")
    said = {path: name.findall(shown_on(owner.open(path))) for path in [*pages_of(site), f"/slots/{id}"]}
    assert all(said[path] for path in ("/w/1/slots", "/w/1/calendar", "/w/1/activity", f"/slots/{id}"))
    assert {each.lower() for found in said.values() for each in found} == {"awaiting review"}


def test_every_refused_form(world, site, owner, people):
    furnish(world)
    pages = [owner.open(path) for path in pages_of(site)]
    forms = {form.action or page.path: form for page in pages for form in page.forms}
    posted = {filled(pattern) for method, pattern in routes_of(site) if method == "POST"}
    refusals = set()

    def send(person, path, values):
        data = values | {"csrf": person.open("/w/1/settings/account").forms[0].values["csrf"]}
        data.pop("lone_button", None)
        answer = person.client.post(path, data=data, headers={"X-Requested-With": "fetch"})
        if answer.is_client_error:
            refusals.add(re.sub("`[^`]*`", "", answer.json()["error"]["message"]))

    writer = people.member("writer")
    for path in sorted(posted | set(forms), key=lambda path: (path.endswith(("remove", "delete")), path)):
        if path != "/signout":
            values, typed = (forms[path].values, forms[path].typed) if path in forms else ({}, ())
            send(writer, path, values)
            for name in typed:
                send(owner, path, values | {name: "\0"})
            send(owner, path, values | dict.fromkeys(typed, ""))
    assert len(refusals) > 50
    assert [refusal for refusal in refusals if api_words(refusal)] == []


def sentences_in(file):
    """Its strings, with 1 for each value in them. Docstrings, the log and the API's help are left out."""
    tree, left_out = ast.parse(file.read_text()), set()
    for node in ast.walk(tree):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or (
            isinstance(node, ast.Call) and re.match(r"_?log(ger)?\.|Field$|re\.", ast.unparse(node.func))
        ):
            left_out |= set(ast.walk(node))
        elif node in left_out:
            continue
        elif isinstance(node, ast.JoinedStr):
            left_out |= set(node.values)
            yield "".join(part.value if isinstance(part, ast.Constant) else "1" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_every_message_in_the_source():
    """Most are seldom seen, so no walk through the pages would come across them."""
    packages = "actions", "automation", "core", "media", "platforms", "publishing", "web/pages", "worker"
    files = [file for package in packages for file in (SOURCE / package).rglob("*.py")]
    messages = {text for file in files for text in sentences_in(file) if len(text.split()) > 2}
    assert len(messages) > 1000
    shown = (re.sub("`[^`]*`", "", labelled(message)) for message in messages - NEVER_ON_A_PAGE)
    assert sorted(message for message in shown if api_words(message)) == []


def test_a_persons_own_words_stay():
    for message in ("Connected Target.", "Slot Machines: the text is too long.", "“Pick a slot” failed."):
        assert labelled(message) == message
