"""The show directory: catalog, labels, transcripts, outputs, journal and derived cache."""
