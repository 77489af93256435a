import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0008_copies"),
        ("community", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Haunt",
            fields=[
                ("key", models.BigIntegerField(primary_key=True, serialize=False)),
                ("cell", models.JSONField()),
                ("since", models.FloatField()),
                ("until", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                ("id", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("is_followed", models.BooleanField(default=False)),
                ("is_considered", models.BooleanField(default=False)),
                ("mirrored", models.JSONField(default=list)),
                ("name", models.TextField(default="")),
                ("manifest", models.BinaryField(default=b"")),
                ("version", models.CharField(default="", max_length=40)),
                ("settled", models.CharField(default="", max_length=40)),
                ("wording", models.CharField(default="", max_length=40)),
                ("lost", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Packing",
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
                ("edits", models.BigIntegerField(null=True)),
                ("labels", models.BinaryField(default=b"[]")),
                ("version", models.CharField(default="", max_length=40)),
                ("rest_until", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Errands",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("site", models.CharField(max_length=300)),
                ("day", models.IntegerField()),
                ("first_for", models.CharField(max_length=40)),
                ("requests", models.IntegerField(default=0)),
                ("rules", models.TextField(null=True)),
                ("not_before", models.FloatField(default=0)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("day", "site"), name="one_row_per_day_and_site")],
            },
        ),
        migrations.CreateModel(
            name="Copy",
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
                ("name", models.TextField()),
                ("credit", models.TextField(default="")),
                ("original", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="community.original")),
            ],
        ),
        migrations.CreateModel(
            name="Parcel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=40)),
                ("label", models.TextField(default="")),
                ("weight", models.IntegerField(default=0)),
                ("is_mirrored", models.BooleanField(default=False)),
                ("is_outdated", models.BooleanField(default=False)),
                ("own_ids", models.JSONField(default=list)),
                ("body", models.BinaryField()),
                (
                    "source",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="catalog.source"),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["digest"], name="parcels_by_digest"),
                    models.Index(fields=["is_mirrored", "weight"], name="parcels_by_weight"),
                ],
                "constraints": [models.UniqueConstraint(fields=("source", "digest"), name="one_parcel_per_digest")],
            },
        ),
    ]
