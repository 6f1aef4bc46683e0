"""One module for each entry of `harness.catalogue.EXPERIMENTS`.

A module has `trial(rng, **options)`, which measures one fresh data set, and `report(trials, options)`, which says what
the repeats show. A leak also has `leaky` and `honest`, whose source is printed as it stands.
"""
