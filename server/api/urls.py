from django.urls import path

from server.api import documentation, searching, tiles

urlpatterns = [
    path("search", searching.Search.as_view()),
    path("reverse", searching.Reverse.as_view()),
    path("resources/<str:id>", searching.ResourceDetail.as_view()),
    path("map", tiles.MapDescription.as_view()),
    path("schema", documentation.schema, name="schema"),
    path("docs", documentation.browsable),
]
