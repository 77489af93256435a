import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0005_osm_licence"),
    ]

    operations = [
        migrations.AddField(
            model_name="source",
            name="credentials",
            field=models.JSONField(default=dict),
        ),
        migrations.CreateModel(
            name="Wrapper",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField()),
                ("examples", models.JSONField()),
                ("rules", models.JSONField()),
                ("problem", models.TextField(blank=True, default="")),
                ("source", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="catalog.source")),
            ],
        ),
    ]
