"""What library calls do to rows and columns."""
