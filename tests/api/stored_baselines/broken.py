model.fit(X, y
