"""What follows from the transcripts and the labels. All of it goes through `get_or_compute`."""
