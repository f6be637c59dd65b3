"""Records and DataFrames in, DataFrames and reports out."""
