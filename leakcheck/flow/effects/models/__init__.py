"""What library calls do to models: splitting, fitting, scoring and tuning."""
