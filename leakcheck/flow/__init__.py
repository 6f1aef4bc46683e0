"""The abstract interpreter: runs a program over symbolic rows and columns, and yields a record."""
