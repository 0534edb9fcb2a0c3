"""A report of resolved events: one HTML file that needs no network."""

from cdecr_hf.report.page import render_report, write_report

__all__ = ["render_report", "write_report"]
