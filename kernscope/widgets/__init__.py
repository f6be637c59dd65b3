"""Widgets: state and wiring only. Whatever a click shows, a function call returns."""
