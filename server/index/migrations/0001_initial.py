from typing import Any

from django.conf import settings
from django.db import migrations, models


def adopt_the_index(apps: Any, editor: Any) -> None:
    """A data folder's index has followed its own catalogue so far, and needs no rebuild."""
    link = settings.DATA_FOLDER / "index/current-5"
    is_its_own = str(editor.connection.settings_dict["NAME"]) == str(settings.DATA_FOLDER / "catalogue.sqlite")
    if is_its_own and link.exists() and apps.get_model("catalog", "Resource").objects.exists():
        apps.get_model("index", "Ledger").objects.create(pk=1, generation=link.resolve().name)


class Migration(migrations.Migration):
    initial = True

    dependencies = [("catalog", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Ledger",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("installation", models.CharField(default="", max_length=32)),
                ("generation", models.CharField(default="", max_length=100)),
                ("home", models.TextField(default="")),
                ("successor", models.CharField(default="", max_length=100)),
                ("issued", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=0)),
                ("done_to_places", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.RunPython(adopt_the_index, migrations.RunPython.noop),
    ]
