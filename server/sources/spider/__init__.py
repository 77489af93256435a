"""The jumping spider, which hops from home page to home page in search of feeds."""
