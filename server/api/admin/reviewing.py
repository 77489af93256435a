from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest


class ReviewAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """A list whose rows are changed only by its actions."""

    list_display_links = None

    def has_module_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.admin_site.has_permission(request)

    has_view_permission = has_module_permission

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission
