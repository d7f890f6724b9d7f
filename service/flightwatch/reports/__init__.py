"""Verdicts, tables, the page and the report."""
