from typing import Any

from django.db import migrations, models

from server.common.sql import indexable


def shorten_own_ids(apps: Any, schema_editor: Any) -> None:
    """Those that only SQLite can hold."""
    if schema_editor.connection.vendor == "sqlite":
        resources = apps.get_model("catalog", "Resource").objects.using(schema_editor.connection.alias)
        unusual = "length(own_id) > 500 OR instr(CAST(own_id AS BLOB), x'00')"
        for id, own_id in list(resources.extra(where=[unusual]).values_list("id", "own_id")):
            resources.filter(pk=id).update(own_id=indexable(own_id))
        pages = apps.get_model("catalog", "CrawledPage").objects.using(schema_editor.connection.alias)
        for id, key, facts in list(pages.extra(where=["length(key) > 500"]).values_list("id", "key", "facts")):
            pages.filter(pk=id).update(key=indexable(key), facts=facts.replace(f'"{key}"', f'"{indexable(key)}"'))


class Migration(migrations.Migration):
    dependencies = [("catalog", "0008_copies")]

    operations = [
        migrations.AddField(model_name="change", name="postponed_for", field=models.TextField(db_default="")),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(condition=models.Q(("postponed_for__gt", "")), fields=["id"], name="postponed_changes"),
        ),
        migrations.RunPython(shorten_own_ids, migrations.RunPython.noop),
    ]
