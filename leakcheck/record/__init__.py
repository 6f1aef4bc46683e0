"""What a program did, as plain frozen data. Checks, fixes and `measure` read this and nothing of the interpreter."""
