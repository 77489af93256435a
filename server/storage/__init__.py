"""Files that every process must see: keys, tiles, extracts and uploads."""
