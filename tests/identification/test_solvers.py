import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC

from lexdiar.identification.solvers import solve_logistic_regression, solve_svm


@pytest.mark.parametrize("cost", [0.001, 2.0])  # at the first, every coefficient is at a bound
@pytest.mark.parametrize("count", [2, 20, 300])
def test_svm_gives_the_margins_of_libsvm(count, cost):
    rng = np.random.default_rng(count)
    targets = np.resize([1, -1], count)
    inputs = rng.normal(size=(count, 30)) / 5 + 0.05 * targets[:, None]
    inputs[count // 2 :: 7] = inputs[0]  # duplicates, some of them in the other class
    kernel, weights = inputs @ inputs.T, rng.uniform(0.1, 1, count)
    coefficients, bias = solve_svm(kernel, np.arange(count), cost * targets * weights)
    reference = SVC(C=cost, kernel="precomputed").fit(kernel, targets, weights)
    expected = reference.decision_function(kernel)
    assert kernel @ coefficients + bias == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("mean", "offset"), [(1, 0), (-1, 0), (0.1, 0), (1, 9), (-1, -9)])
@pytest.mark.parametrize("count", [0, 10, 1000])
def test_logistic_regression_reaches_the_optimum_within_its_bounds(count, mean, offset):
    rng = np.random.default_rng(count)
    targets, weights = np.resize([1, -1], count), rng.uniform(0, 5, count)
    margins = targets * rng.normal(mean, 0.1, count) + offset
    inputs, prior = np.column_stack([targets * margins, targets]), np.array([3.0, 0.0])
    bounds = np.array([(0.5, 10), (-5, 5)])
    expected = minimize(
        lambda x: weights @ np.logaddexp(0, -inputs @ x) + ((x - prior) ** 2).sum(),
        prior,
        bounds=bounds,
    ).x
    actual = solve_logistic_regression(inputs, weights, prior, *bounds.T)
    assert actual == pytest.approx(expected, abs=0.01)
