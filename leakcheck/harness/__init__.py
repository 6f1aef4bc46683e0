"""Experiments that run real models. Importing this package loads neither NumPy nor scikit-learn."""
