"""A workspace's members and API keys."""

from urllib.parse import urlsplit

from starlette.responses import Response

from pressrun.actions.people import keys, members
from pressrun.actions.people.keys import KeyIn
from pressrun.actions.people.members import MemberIn
from pressrun.core.inputs import RoleIn, parse
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

MEMBERS = f"{WORKSPACE}/settings/members"
KEYS = f"{WORKSPACE}/settings/keys"
_THIS_COMPUTER = ("127.0.0.1", "localhost", "::1", "0.0.0.0")


def is_local(link: str) -> bool:
    return urlsplit(link).hostname in _THIS_COMPUTER


@routes.page(MEMBERS, "manage members")
def members_page(visit: Visit) -> Response:
    page = members.search(visit.caller, cursor=visit.query("cursor"))
    grants = members.grants(visit.caller, [member["id"] for member in page["items"]])
    return visit.render("settings/members.html", page=page, grants=grants, invited=visit.take_secret())


@routes.form(MEMBERS, "manage members")
def invite(visit: Visit) -> Response:
    body = parse(MemberIn, {"email": visit.text("email"), "role": visit.text("role")})
    invited = members.invite(visit.caller, body, visit.browser.origin)
    shown = {"email": invited["email"], "link": invited["link"]}
    return visit.show_once(f"{visit.base}/settings/members", shown | {"local": is_local(invited["link"])})


@routes.form(f"{MEMBERS}/{{id:int}}/role", "manage members")
def set_role(visit: Visit, id: int) -> Response:
    # The dialog named the keys that this revokes. If the member has made another since, it asks again.
    visit.refuse_if_changed(
        lambda: [members.get(visit.caller, id)["role"], members.grants(visit.caller, [id]).get(id)]
    )
    member = members.set_role(visit.caller, id, parse(RoleIn, {"role": visit.text("role")}).role)
    return _after_change(visit, f"{member['email']} is now {member['role']}.")


@routes.form(f"{MEMBERS}/{{id:int}}/remove", "manage members")
def remove_member(visit: Visit, id: int) -> Response:
    members.remove(visit.caller, id)
    return _after_change(visit, "Removed.")


def _after_change(visit: Visit, message: str) -> Response:
    """An admin who changed their own membership may no longer see the page they were on."""
    return visit.redirect("/", message) if "own" in visit.form else visit.back(message)


@routes.page(KEYS, "manage keys")
def keys_page(visit: Visit) -> Response:
    page = keys.search(visit.caller, cursor=visit.query("cursor"))
    return visit.render("settings/keys.html", page=page, made=visit.take_secret())


@routes.form(KEYS, "manage keys")
def create_key(visit: Visit) -> Response:
    body = parse(KeyIn, {"name": visit.text("name"), "role": visit.text("role")})
    made = keys.create(visit.caller, body)
    return visit.show_once(f"{visit.base}/settings/keys", {"name": made["name"], "key": made["key"]})


@routes.form(f"{KEYS}/{{id:int}}/revoke", "manage keys")
def revoke_key(visit: Visit, id: int) -> Response:
    keys.revoke(visit.caller, id)
    return visit.back("The key is revoked.")
