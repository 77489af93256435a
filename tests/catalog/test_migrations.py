from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from server.catalog.models import Source


@pytest.mark.usefixtures("catalogue")
def test_an_old_osm_source_gets_its_licence():
    for name, type, licence in (("old", "osm", ""), ("own", "osm", "Own"), ("table", "file", "")):
        Source.objects.create(name=name, type=type, licence=licence)
    import_module("server.catalog.migrations.0005_osm_licence").fill_in(apps, connection.schema_editor())
    assert dict(Source.objects.values_list("name", "licence")) == {"old": "ODbL 1.0", "own": "Own", "table": ""}
