"""Parsing and formatting of user-written text: tables, times, sentences, languages and names."""
