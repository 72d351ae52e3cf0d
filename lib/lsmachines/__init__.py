"""Least-squares machines: a sparse extreme learning machine and a coupled LS-SVM ensemble."""

from lsmachines import _old_paths
from lsmachines._version import __version__ as __version__
from lsmachines.datasets.images import TwoDirectionalPCA
from lsmachines.datasets.loaders import load_dataset
from lsmachines.elm.bounds import convergence_bound
from lsmachines.elm.cv import ELMClassifierCV, ELMRegressorCV
from lsmachines.elm.estimators import ELMClassifier, ELMRegressor
from lsmachines.elm.linear.estimators import SparseLinearClassifierCV, SparseLinearRegressorCV
from lsmachines.elm.readout import solve_readout
from lsmachines.elm.threshold import half_threshold
from lsmachines.lssvm.cv import CoupledLSSVMClassifierCV, CoupledLSSVMRegressorCV
from lsmachines.lssvm.estimators import CoupledLSSVMClassifier, CoupledLSSVMRegressor
from lsmachines.lssvm.kernels import Exponential, Gaussian, Matern, Polynomial
from lsmachines.saving.archive import load_model, save_model
from lsmachines.saving.export import export_model
from lsmachines.tables.reader import read_table

_old_paths.register()

__all__ = [
    "CoupledLSSVMClassifier",
    "CoupledLSSVMClassifierCV",
    "CoupledLSSVMRegressor",
    "CoupledLSSVMRegressorCV",
    "ELMClassifier",
    "ELMClassifierCV",
    "ELMRegressor",
    "ELMRegressorCV",
    "Exponential",
    "Gaussian",
    "Matern",
    "Polynomial",
    "SparseLinearClassifierCV",
    "SparseLinearRegressorCV",
    "TwoDirectionalPCA",
    "convergence_bound",
    "export_model",
    "half_threshold",
    "load_dataset",
    "load_model",
    "read_table",
    "save_model",
    "solve_readout",
]
