"""Other search engines, asked as if they were nodes."""
