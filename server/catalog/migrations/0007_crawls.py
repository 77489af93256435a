import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("catalog", "0006_sites"),
    ]

    operations = [
        migrations.CreateModel(
            name="Crawl",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="catalog.source",
                    ),
                ),
                ("began", models.FloatField(default=0)),
                ("is_finished", models.BooleanField(default=False)),
                ("is_settled", models.BooleanField(default=False)),
                ("reader", models.TextField(default="")),
                ("visit_ids", models.JSONField(default=list)),
                ("rest_until", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Demand",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.FloatField()),
                ("topic", models.TextField()),
                ("town", models.TextField()),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="accounts.user")),
                ("waiting_for", models.ManyToManyField(related_name="demands", to="catalog.source")),
            ],
        ),
        migrations.CreateModel(
            name="WantedPage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField()),
                ("source", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="catalog.source")),
            ],
        ),
        migrations.CreateModel(
            name="CrawledPage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("facts", models.TextField()),
                ("contents", models.BinaryField(default=b"")),
                (
                    "source",
                    models.ForeignKey(
                        db_column="source",
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="catalog.source",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("source", "key"), name="one_page_per_key")],
            },
        ),
    ]
