"""The process that fetches with Scrapy, and reads what it fetched. It knows nothing of the catalogue."""
