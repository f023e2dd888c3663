"""Races `tapeline merge` against other ways to merge files. perf/files runs it."""
