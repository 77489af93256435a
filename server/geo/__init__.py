"""Z-curve keys, quadtree covers and geodesic tests."""
