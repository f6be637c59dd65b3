"""The processors, the products built on them, and the occupancy model. Needs only numpy."""
