"""The page on which a database's tables and columns are picked."""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse

from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import defining
from server.sources.database.listing import Listed, schema_of
from server.sources.database.notation import EVERY, written


def pick_tables(request: HttpRequest, source: Source, context: dict[str, Any]) -> HttpResponse:
    context |= {"title": f"Tables of {source.name}", "source": source}
    try:
        schema = schema_of(source)
        if request.method == "POST":
            picks = "all" if "_all" in request.POST else ", ".join(_picks(request.POST, schema))
            defining.change(source.name, defining.Wishes(options={"tables": picks}))
            messages.success(request, "The picks are saved." if picks else "Nothing is picked, so nothing is indexed.")
            return HttpResponseRedirect(reverse("admin:catalog_source_change", args=[source.pk]))
        context["schema"] = [(listed, list(_columns(listed))) for listed in schema]
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return TemplateResponse(request, "admin/catalog/source/tables.html", context)


def _picks(ticked: QueryDict, schema: list[Listed]) -> Iterator[str]:
    for label in (listed.table.label for listed in schema):
        columns = [EVERY] * (label in ticked.getlist("whole")) + list(map(written, ticked.getlist(f"of {label}")))
        if columns:
            yield label if columns == [EVERY] else f"{label}({', '.join(columns)})"


def _columns(listed: Listed) -> Iterator[tuple[object, str, bool]]:
    picked = listed.picked
    ticked = {*picked.named, *(() if picked.is_whole else picked.columns)} if picked else set()
    return ((column, listed.traits(column), column.name in ticked) for column in listed.table.columns)
