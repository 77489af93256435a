from typing import Any

from django.db import migrations


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Sources that were loaded before they had a licence."""
    sources = apps.get_model("catalog", "Source").objects.using(schema_editor.connection.alias)
    sources.filter(type="osm", licence="").update(licence="ODbL 1.0")


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_feeds")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
