from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0005_trails"),
    ]

    operations = [
        migrations.AddField(
            model_name="subscription",
            name="armed_at",
            field=models.FloatField(default=0),
        ),
    ]
