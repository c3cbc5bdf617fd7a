"""Unsupervised speaker diarization: assigns each word of one episode to a voice."""
