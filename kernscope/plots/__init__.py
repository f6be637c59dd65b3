"""matplotlib pictures: data first, `ax=` in, Axes out. None shows a figure or changes global style."""
