"""Linear discriminant analysis on the nodes, as a linear map of the least-squares outputs.

With many classes and few nodes, least squares masks a class that lies between others: its output
is nowhere the largest. Least squares divides the class means by the nodes' total scatter, and the
discriminant by their scatter within classes. By Woodbury's identity, these differ by one matrix.
"""

import numpy as np

from lsmachines._numeric.moments import Moments
from lsmachines._numeric.typing import Floats
from lsmachines.elm.fitting.updating import KeptSums
from lsmachines.elm.network import Network
from lsmachines.elm.objective import Penalty

# A sparse readout is solved only to a tolerance, which must not make the scatter indefinite.
SHRINKAGE = 1e-3
EXACT_SHRINKAGE = 1e-9
# The least share of the rows that a class is taken to have. A fold may lack one.
RAREST = 1e-6


def discriminant_of(network: Network, sums: KeptSums, penalty: Penalty) -> Floats:
    return discriminant_from(network.readout[sums.nodes], sums.moments, penalty)


def discriminant_from(beta: Floats, moments: Moments, penalty: Penalty) -> Floats:
    """The matrix D for which the classes' log-odds are outputs @ D[:-1] + D[-1].

    `moments` are those of the targets and of the nodes whose readout is `beta`.
    """
    n_classes = beta.shape[1]
    target_mean = moments.mean[:n_classes]
    shares = np.maximum((target_mean + 1) / 2, RAREST)
    # Row k is class k's share times its mean of the centred outputs, halved.
    explained = moments.matrix[:n_classes, n_classes:] @ beta / (4 * moments.weight)
    shrinkage = SHRINKAGE if penalty.a else EXACT_SHRINKAGE
    total = np.diag(shares * (1 + shrinkage))
    mixing = np.linalg.inv(total - explained) / 2
    distances = 2 * np.diag(explained @ mixing) / shares
    return np.vstack([mixing, np.log(shares) - distances / 2 - target_mean @ mixing])


def with_discriminant(network: Network, discriminant: Floats | None) -> Network:
    if discriminant is None:
        return network
    mixing = discriminant[:-1]
    shift = discriminant[-1]
    return network._replace(
        readout=network.readout @ mixing, intercept=network.intercept @ mixing + shift
    )
