"""Sources in the admin. Whatever takes time is left to the processes that refresh them."""

from contextlib import nullcontext
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from server.api.admin.forms import OPTIONS, CatalogueForm, SourceForm
from server.catalog.models import MIRROR, Source
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.times import minute
from server.sources import addresses, catalogues, schedule
from server.sources.database.detection import DATABASE
from server.sources.options import interval_text
from server.sources.schedule import Request
from server.sources.staleness import problem_of, state_of

_STATUS = ("state", "problem", "comes_from", "resources_loaded", "last_run", "last_success", "next_run", "last_report")
_OF_A_SITE = ("scope", "exclude", "no_places", "pages", "topic", "on_demand")
_OF_A_COPY = ("state", "problem", "resources_loaded", "last_success", "credit", "credit_url", "licence", "last_report")
_BUTTONS = {"_run": Request.RUN, "_force": Request.FORCE}


class SourceAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = SourceForm
    ordering = ["name"]
    list_display = [
        *("name", "type", "visibility", "resources_loaded", "state", "last_run", "refreshed_every", "licence"),
        "problem",
    ]
    list_filter = ["type", "origin"]
    search_fields = ["name"]
    actions = ["run_now", "accept"]
    readonly_fields = _STATUS

    def get_fieldsets(self, request: HttpRequest, obj: Source | None = None) -> Any:
        if obj and obj.type == MIRROR:
            return [("A copy of another node's source", {"fields": _OF_A_COPY})]
        origin = (
            "url",
            "password",
            "upload",
            *(() if obj else ("title",)),
            "source_type",
            "seen_by",
            "every",
            "is_live",
        )
        is_a_site, others = obj and obj.type == "site", tuple(name for name in OPTIONS if name not in _OF_A_SITE)
        return [
            *([("Status", {"fields": _STATUS})] if obj else []),
            ("Source", {"fields": origin}),
            ("Credit and licence", {"fields": ("credit_text", "credit_link", "terms")}),
            ("How to crawl a site", {"fields": _OF_A_SITE, "classes": [] if is_a_site else ["collapse"]}),
            (
                "How to read it",
                {"fields": others, "classes": [] if obj and obj.error and not is_a_site else ["collapse"]},
            ),
        ]

    def has_module_permission(self, request: HttpRequest, obj: Source | None = None) -> bool:
        return self.admin_site.has_permission(request)

    has_add_permission = has_view_permission = has_delete_permission = has_module_permission

    def has_change_permission(self, request: HttpRequest, obj: Source | None = None) -> bool:
        return self.has_module_permission(request) and not (obj and obj.type == MIRROR)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Django's transaction would not wait its turn behind a load. Looking at POST first receives any upload.
        with writing() if request.POST else nullcontext():
            return super().changeform_view(request, *args, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Source:
        source: Source = form.apply()
        for button in _BUTTONS.keys() & request.POST.keys():
            schedule.ask(Source.objects.filter(pk=source.pk), _BUTTONS[button])
        return source

    def save_model(self, request: HttpRequest, obj: Source, form: Any, change: bool) -> None:
        """`save_form` has done it."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """A source's resources are written by its runs alone."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every resource."""
        counts = {"sources": len(objs), "resources": sum(source.resources.count() for source in objs)}
        return [source.name for source in objs], counts, set(), []

    def delete_model(self, request: HttpRequest, obj: Source) -> None:
        schedule.ask(Source.objects.filter(pk=obj.pk), Request.REMOVE)

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: Any) -> HttpResponse:
        self.message_user(request, f'"{obj_display}" is hidden, and is being removed.', messages.SUCCESS)
        return HttpResponseRedirect(reverse("admin:catalog_source_changelist"))

    @admin.action(description="Run now")
    def run_now(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        self.message_user(request, f"Sources about to run: {schedule.ask(sources, Request.RUN)}.")

    @admin.action(description="Accept the removals of held sources")
    def accept(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        self.message_user(request, f"Sources about to run: {schedule.ask(sources.filter(held=True), Request.FORCE)}.")

    def get_urls(self) -> list[URLPattern]:
        return [
            path("find/", self.admin_site.admin_view(self.find), name="catalog_source_find"),
            path("<int:pk>/tables/", self.admin_site.admin_view(self.tables), name="catalog_source_tables"),
            *super().get_urls(),
        ]

    def response_add(self, request: HttpRequest, obj: Source, *args: Any, **kwargs: Any) -> HttpResponse:
        if obj.type == DATABASE and "tables" not in obj.options:
            return HttpResponseRedirect(reverse("admin:catalog_source_tables", args=[obj.pk]))
        return super().response_add(request, obj, *args, **kwargs)

    def tables(self, request: HttpRequest, pk: int) -> HttpResponse:
        from server.api.admin.tables import pick_tables  # the web process needs no database drivers otherwise

        return pick_tables(
            request, get_object_or_404(Source, pk=pk, type=DATABASE), self.admin_site.each_context(request)
        )

    def find(self, request: HttpRequest) -> HttpResponse:
        """It is sent by POST, so that no link from elsewhere can make the server fetch an address."""
        form, found = CatalogueForm(request.POST or None), None
        if form.is_valid():
            try:
                data_sets = catalogues.find(form.cleaned_data["catalogue"], form.cleaned_data["words"])
                found = [(each, _filled_in(each)) for each in data_sets]
            except Refusal as refusal:
                form.add_error("catalogue", str(refusal))
        context = {**self.admin_site.each_context(request), "title": "Find open data", "form": form, "found": found}
        return TemplateResponse(request, "admin/catalog/source/find.html", context)

    def state(self, source: Source) -> str:
        return state_of(source)

    def problem(self, source: Source) -> str:
        return problem_of(source) or "-"

    def comes_from(self, source: Source) -> str:
        return addresses.shown(source.address) or "-"

    @admin.display(description="Resources")
    def resources_loaded(self, source: Source) -> str:
        return f"{source.resources.count():,}"

    def refreshed_every(self, source: Source) -> str:
        return "-" if source.interval is None else interval_text(source.interval)

    @admin.display(ordering="ran_at")
    def last_run(self, source: Source) -> str:
        return minute(source.ran_at) or "never"

    def last_success(self, source: Source) -> str:
        return minute(source.succeeded_at) or "never"

    def next_run(self, source: Source) -> str:
        return minute(source.due) or "not scheduled"

    def last_report(self, source: Source) -> str:
        return format_html("<pre>{}</pre>", source.summary) if source.summary else "-"


def _filled_in(data_set: catalogues.DataSet) -> str:
    stated = {"url": data_set.url, "title": data_set.name, "credit_text": data_set.publisher, "terms": data_set.licence}
    return f"{reverse('admin:catalog_source_add')}?{urlencode(stated)}"
