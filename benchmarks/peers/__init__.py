"""Measures Hereabouts beside Nominatim, PostGIS and OpenSearch, on the same data and with the same queries."""
