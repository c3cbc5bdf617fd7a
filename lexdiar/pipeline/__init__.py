"""From sources to stored transcripts, and changes to the labels."""
