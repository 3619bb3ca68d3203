"""Kernel ridge regression, which learns in one step and says what it would without an example."""

from collections.abc import Iterable

import numpy as np
from scipy import linalg


def gaussian(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """``exp(-distance²)`` of each point to each other one."""
    exponents = points @ others.T
    exponents *= 2
    exponents -= np.einsum("ij,ij->i", points, points)[:, None]
    exponents -= np.einsum("ij,ij->i", others, others)
    # The lower bound keeps out denormal numbers, which are a hundred times slower.
    return np.asarray(np.exp(exponents.clip(-40, 0, out=exponents), out=exponents))


def solve_leaving_out(
    gram: np.ndarray, targets: np.ndarray, penalty: float, groups: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and what each group of examples is predicted to be by all the others."""
    gram[np.diag_indices_from(gram)] += penalty
    factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    [invert] = linalg.get_lapack_funcs(["trtri"], [factor])
    root = invert(factor, lower=True, overwrite_c=True)[0]
    coefficients = root.T @ (root @ targets)
    unaided = np.empty_like(targets)
    for rows in groups:
        block = root[:, rows]
        unaided[rows] = targets[rows] - np.linalg.solve(block.T @ block, coefficients[rows])
    return coefficients, unaided
