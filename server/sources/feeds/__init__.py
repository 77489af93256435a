"""Feeds: news, warnings, incidents, calendars and programme guides."""
