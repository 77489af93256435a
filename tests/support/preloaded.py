"""The libraries that the fork server imports once, for all the processes that it starts."""

import gc
import os
from importlib import import_module

from django.conf import settings

LIBRARIES = """
    aiohttp chardet cryptography.x509 django.contrib.admin django.contrib.postgres.fields django.core.management
    django.db.backends.sqlite3.base django.db.migrations.executor django.template.defaulttags extruct feedparser
    geopandas icalendar msgspec nltk osmium pyogrio pyproj pytest rapidfuzz requests rich.progress rich.table rtree
    scrapy.core.downloader.handlers.http11 scrapy.crawler scrapy.downloadermiddlewares.cookies sqlalchemy trafilatura
    yaml
"""

del os.environ["DJANGO_SETTINGS_MODULE"]
for library in LIBRARIES.split():
    import_module(library)
assert not settings.configured, "each process must read its own settings"
os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
gc.freeze()
