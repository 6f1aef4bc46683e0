"""Values that come from configuration files, the command line and the environment."""
