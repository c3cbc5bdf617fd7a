"""The files that lexdiar writes for users: captions, label tables and clips."""
