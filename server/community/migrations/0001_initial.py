import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
            name="Tally",
            fields=[
                ("key", models.CharField(max_length=150, primary_key=True, serialize=False)),
                ("used", models.IntegerField()),
                ("expires", models.FloatField()),
            ],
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
