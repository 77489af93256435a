import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0004_receipt_revision"),
        ("tracking", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.FloatField()),
                ("first_report", models.BigIntegerField()),
                ("last_report", models.BigIntegerField()),
                ("device", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="tracking.device")),
                (
                    "subscription",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="alerts.subscription"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("subscription", "device"), name="one_trail")],
            },
        ),
    ]
