"""The dumps that GeoNames publishes."""
