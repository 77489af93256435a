from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("alerts", "0003_receipts")]

    operations = [migrations.AddField(model_name="receipt", name="revision", field=models.TextField(default=""))]
