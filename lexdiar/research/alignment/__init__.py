"""Forced alignment: word and phone intervals from audio and its transcript."""
