"""Bounds-checked access to bytes, and the thin ELF view that containers and formats share."""
