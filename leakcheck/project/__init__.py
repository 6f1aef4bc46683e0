"""What is on the disk: discovery, import roots, configuration, history, and who saves what."""
