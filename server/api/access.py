from django.http import HttpRequest

from server.accounts.viewers import Viewer


def viewer_of(request: HttpRequest) -> Viewer:
    """Nobody signs in over HTTP, so only the shell sees sources that are not public."""
    return Viewer.ANONYMOUS
