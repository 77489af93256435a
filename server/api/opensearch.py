"""Lets a browser add this server as a search engine."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.templatetags.static import static
from django.views.decorators.http import require_safe
from rest_framework.request import Request

from server.api.inputs import absolute
from server.api.searching import Suggest
from server.common.xml import document, node

SUGGESTIONS = "application/x-suggestions+json"
TEMPLATES = {
    "text/html": "/search",
    "application/atom+xml": "/api/v1/search.atom",
    "application/geo+json": "/api/v1/search.geojson",
    SUGGESTIONS: "/opensearch/suggest",
}


@require_safe
def description(request: HttpRequest) -> HttpResponse:
    root = node(
        "OpenSearchDescription",
        node("ShortName", "Hereabouts"),
        node("Description", "Places and events around you"),
        node("InputEncoding", "UTF-8"),
        node("Image", absolute(request, static("app/icons/192.png")), width=192, height=192, type="image/png"),
        *(
            node("Url", type=media_type, template=f"{absolute(request, path)}?q={{searchTerms}}")
            for media_type, path in TEMPLATES.items()
        ),
        xmlns="http://a9.com/-/spec/opensearch/1.1/",
    )
    return HttpResponse(document(root), content_type="application/opensearchdescription+xml")


class Suggestions(Suggest):
    schema = None

    def get(self, request: Request) -> JsonResponse:
        names = (feature["properties"]["name"] for feature in self.results()["features"])
        content = [request.query_params.get("q", ""), list(dict.fromkeys(filter(None, names)))]
        return JsonResponse(content, safe=False, content_type=SUGGESTIONS)
