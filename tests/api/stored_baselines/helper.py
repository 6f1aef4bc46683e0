import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
def prepare(X, y):
    X = SelectKBest(k=5).fit_transform(X, y)
    return X
