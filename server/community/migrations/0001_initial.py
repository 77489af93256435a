import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0009_postponed_changes"),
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
            name="Holding",
            fields=[
                ("of", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("cells", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("secret", models.BinaryField()),
                ("name", models.TextField(default="")),
                ("address", models.TextField(default="")),
                ("zones", models.JSONField(default=list)),
                ("is_public", models.BooleanField(default=False)),
                ("only_allowed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("key", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("group", models.CharField(max_length=50)),
                ("value", models.BinaryField()),
                ("changed", models.FloatField()),
                ("issued", models.FloatField()),
                ("signed", models.BinaryField()),
                ("holders", models.JSONField(default=list)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("rest_until", models.FloatField(default=0)),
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
            name="Peer",
            fields=[
                ("id", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("name", models.TextField(default="")),
                (
                    "rule",
                    models.CharField(
                        choices=[("", "None"), ("joined", "Joined"), ("allowed", "Allowed"), ("blocked", "Blocked")],
                        default="",
                        max_length=10,
                    ),
                ),
                ("met", models.FloatField(default=0)),
                ("network", models.CharField(default="", max_length=50)),
                ("address", models.TextField(default="")),
                ("zone", models.CharField(default="", max_length=20)),
                ("claimed", models.TextField(default="")),
                ("claimed_from", models.CharField(default="", max_length=20)),
                ("called_at", models.FloatField(null=True)),
                ("answered_at", models.FloatField(null=True)),
                ("milliseconds", models.FloatField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("due", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Shown",
            fields=[
                ("id", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
                ("expires", models.FloatField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.CharField(max_length=150, primary_key=True, serialize=False)),
                ("used", models.IntegerField()),
                ("expires", models.FloatField()),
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
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=40)),
                ("issued", models.FloatField()),
                ("value", models.BinaryField()),
                ("signed", models.BinaryField()),
                ("peer", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="community.peer")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("key", "peer"), name="one_entry_per_key_and_peer")],
            },
        ),
    ]
