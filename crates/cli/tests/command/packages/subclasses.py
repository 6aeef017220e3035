# A class may derive from one of CPython's, and libraries call its methods. The expected output is CPython's.
import inspect
import pickle

import numpy as np
from scipy.optimize import curve_fit
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline


class Power(TransformerMixin, BaseEstimator):
    def __init__(self, exponent=1):
        super().__init__()
        self.exponent = exponent

    def fit(self, X, y=None):
        self.seen_ = []
        return self

    def transform(self, X):
        self.seen_.append(len(X))
        return np.asarray(X) ** self.exponent

    def get_params(self, deep=True):
        return super().get_params(deep) | {}

    @property
    def calls(self):
        return len(self.seen_)

    @classmethod
    def square(cls):
        return cls(exponent=2)


model = make_pipeline(clone(Power.square()), LinearRegression()).fit([[1], [2], [3]], [3, 12, 27])
step = model.steps[0][1]
print(model.predict([[4]]).round(), step, step.calls, type(step) is Power, isinstance(step, BaseEstimator))
print(pickle.loads(pickle.dumps(model[-1])).coef_.round(), list(inspect.signature(clone).parameters))
print(curve_fit(lambda x, slope, offset: slope * x + offset, [0, 1, 2, 3], [1, 3, 5, 7.1])[0].round())
