"""What runs inside the user's interpreter: Python 3.8 or later, with neither leakcheck nor any library assumed.

`startup/sitecustomize.py` loads this package under a private name, so its imports must be relative.
"""
