"""Crawls a web site. `crawl` decides what to fetch and stores it, and `fetching` fetches in its own process."""
