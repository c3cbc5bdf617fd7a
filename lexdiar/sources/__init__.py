"""Episode sources: files, directories, URLs and feeds."""
