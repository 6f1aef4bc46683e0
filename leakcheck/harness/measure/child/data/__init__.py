"""The rules that look at the data. Imported on first use, as they need the program's own NumPy."""
