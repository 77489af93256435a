from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0007_crawls"),
    ]

    operations = [
        migrations.AddField(
            model_name="resource",
            name="changed_at",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="edits",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="source",
            name="origin",
            field=models.CharField(
                choices=[
                    ("operator", "Operator"),
                    ("submission", "Submission"),
                    ("spider", "Spider"),
                    ("node", "Node"),
                ],
                default="operator",
                max_length=10,
            ),
        ),
    ]
