import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from helper import prepare
X = pd.read_csv("a.csv")
y = X.pop("label")
X = prepare(X, y)
print(cross_val_score(LogisticRegression(), X, y))
