from django.urls import re_path

from server.api.protocols import nominatim, ogc, photon

# Clients add a slash or leave it out, and not all of them follow a redirect.
urlpatterns = [
    re_path(r"^nominatim/search(?:\.php)?/?$", nominatim.search),
    re_path(r"^nominatim/reverse(?:\.php)?/?$", nominatim.reverse),
    re_path(r"^nominatim/lookup(?:\.php)?/?$", nominatim.lookup),
    re_path(r"^nominatim/status(?:\.php)?/?$", nominatim.status),
    re_path(r"^photon/api/?$", photon.search),
    re_path(r"^photon/reverse/?$", photon.reverse),
    re_path(r"^photon/structured/?$", photon.structured),
    re_path(r"^photon/status/?$", photon.status),
    re_path(r"^ogc/?$", ogc.landing),
    re_path(r"^ogc/api/?$", ogc.api),
    re_path(r"^ogc/conformance/?$", ogc.conformance),
    re_path(r"^ogc/collections/?$", ogc.collections),
    re_path(r"^ogc/collections/(?P<name>\w+)/?$", ogc.collection),
    re_path(r"^ogc/collections/(?P<name>\w+)/items/?$", ogc.items),
    re_path(r"^ogc/collections/(?P<name>\w+)/items/(?P<id>\w+)/?$", ogc.item),
]
