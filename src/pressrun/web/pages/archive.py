"""The list of articles with the import of an archive, and one article's place in repeats."""

from starlette.responses import Response

from pressrun.actions import archive
from pressrun.actions.archive import ArchivedView, ArchiveIn, ArticleEdit
from pressrun.actions.views import evergreen
from pressrun.core.inputs import parse, with_scheme
from pressrun.core.jsontypes import Json
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

ARTICLES = f"{WORKSPACE}/articles"
ARTICLE = f"{ARTICLES}/{{id:int}}"


@routes.page(ARTICLES)
def every(visit: Visit) -> Response:
    page = archive.search(visit.caller, containing=visit.query("q"), cursor=visit.query("cursor"))
    return visit.render("articles/list.html", page=page, silence=evergreen.silence(visit.caller))


@routes.form(ARTICLES, "manage articles")
def import_(visit: Visit) -> Response:
    imported = archive.import_(
        visit.caller, parse(ArchiveIn, {"url": with_scheme(visit.text("url").strip())})
    )
    message = " ".join([imported["summary"], *(problem[:300] for problem in imported["problems"][:2])])
    return visit.redirect(f"{visit.base}/articles", message, "bad" if imported["unread"] else "good")


def _edited(article: ArchivedView) -> Json:
    return {"excluded": article["excluded"], "repeat_until": article["repeat_until"]}


@routes.page(ARTICLE)
def show(visit: Visit, id: int) -> Response:
    article = archive.get(visit.caller, id)
    return visit.render("articles/article.html", article=article, edited=_edited(article))


@routes.form(ARTICLE, "manage articles")
def save(visit: Visit, id: int) -> Response:
    visit.refuse_if_changed(lambda: _edited(archive.get(visit.caller, id)))
    fields = {"excluded": "excluded" in visit.form, "repeat_until": visit.filled("repeat_until")}
    archive.edit(visit.caller, id, parse(ArticleEdit, fields))
    return visit.back("Saved.")
