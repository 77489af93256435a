"""Other tools' protocols: Photon, Nominatim and OGC API Features."""
