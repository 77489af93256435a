"""Crawls a web site.

`crawl` hands tasks to a process of its own (`fetching`), where Scrapy fetches them politely through `outbound` and they
are read. `intake` works out what each outcome means, `frontier` and `traps` what to fetch next, and `holdings` which
pages are indexed. A page's state and its record are saved in one transaction, which is why a killed crawl resumes.
`settling` then does what needs the whole site: link ranks, and one place for an address on many pages.
"""
