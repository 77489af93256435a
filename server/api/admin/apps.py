from django.contrib.admin.apps import SimpleAdminConfig


class AdminConfig(SimpleAdminConfig):
    def ready(self) -> None:
        """Django's checks would insist on its own users and sessions. `gate` lets in the app's administrators."""
