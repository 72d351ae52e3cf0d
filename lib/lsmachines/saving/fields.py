"""What is stored for each of our estimators. Changing this needs a new format version."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from lsmachines._estimator.base import Classification
from lsmachines._estimator.labels import LabelCoding
from lsmachines.datasets.images import TwoDirectionalPCA
from lsmachines.elm.cv import BaseELMCV, ELMClassifierCV, ELMRegressorCV
from lsmachines.elm.estimators import BaseELM, ELMClassifier, ELMRegressor
from lsmachines.elm.fitting.streaming import RowChecksum
from lsmachines.elm.fitting.training import History, LayerSettings
from lsmachines.elm.fitting.updating import KeptSums
from lsmachines.elm.linear.estimators import SparseLinearClassifierCV, SparseLinearRegressorCV
from lsmachines.lssvm.cv import CoupledLSSVMClassifierCV, CoupledLSSVMRegressorCV
from lsmachines.lssvm.estimators import CoupledLSSVMClassifier, CoupledLSSVMRegressor
from lsmachines.saving.limits import Budget
from lsmachines.saving.nodes import packed, unpacked, with_pruned, without_pruned

_INPUTS = ("n_features_in_", "input_mean_", "input_scale_", "input_constants_")
_NETWORK = (
    *_INPUTS, "hidden_weights_", "hidden_biases_", "activation_", "readout_", "intercept_",
    "n_active_", "objective_", "lower_bound_",
)  # fmt: skip
_EXPANSION = (
    *_INPUTS, "kernels_", "centres_", "dual_coef_", "member_intercepts_", "weights_",
    "objective_path_", "n_iter_",
)  # fmt: skip
_TABLE = ("columns_", "feature_importances_", "_domain", "_target_name")
_PATH = (*_TABLE, "weight_scale_", "gamma_", "eps_", "path_", "best_index_")
_LINEAR = (
    *_TABLE, "n_features_in_", "coef_", "intercept_", "_nodes", "_weights", "n_active_",
    "objective_", "lower_bound_", "gamma_", "eps_", "path_", "best_index_",
)  # fmt: skip
_SELECTION = (*_TABLE, "rank_knots_", "ridges_", "member_errors_", "coupling_")
_INTERVALS = (
    "held_out_residuals_",
    "held_out_weights_",
    "n_held_out_",
    "interval_models_",
    "target_transform_",
    "held_out_rows_",
    "_target_mean",
    "_target_spread",
    "_stops_at_zero",
)
_LOGITS = ("logit_slope_", "logit_offset_")
# Earlier formats lack these. The estimators take None to mean that they are not known.
_SINCE_FORMAT_2 = (
    "columns_",
    "feature_importances_",
    "input_constants_",
    "discriminant_",
    "n_held_out_",
    "interval_models_",
    "target_transform_",
)
_SINCE_FORMAT_3 = (
    "_domain",
    "_target_name",
    "held_out_rows_",
    "_target_mean",
    "_target_spread",
    "_stops_at_zero",
)

FIELDS: dict[type, tuple[str, ...]] = {
    ELMRegressor: (*_NETWORK, "n_iter_"),
    ELMClassifier: (*_NETWORK, "n_iter_"),
    ELMRegressorCV: (*_NETWORK, *_PATH, *_INTERVALS),
    ELMClassifierCV: (*_NETWORK, *_PATH, *_LOGITS, "discriminant_"),
    SparseLinearRegressorCV: (*_LINEAR, *_INTERVALS),
    SparseLinearClassifierCV: _LINEAR,
    CoupledLSSVMRegressor: _EXPANSION,
    CoupledLSSVMClassifier: _EXPANSION,
    CoupledLSSVMRegressorCV: (*_EXPANSION, *_SELECTION, *_INTERVALS),
    CoupledLSSVMClassifierCV: (*_EXPANSION, *_SELECTION, *_LOGITS),
    TwoDirectionalPCA: ("n_features_in_", "mean_", "left_axes_", "right_axes_"),
}


def state_of(model: Any, is_compact: bool) -> dict[str, Any]:
    state = {name: getattr(model, name) for name in FIELDS[type(model)]}
    if hasattr(model, "feature_names_in_"):
        state["feature_names_in_"] = model.feature_names_in_
    if isinstance(model, Classification):
        state["classes"] = model.label_coding_.classes
    if isinstance(model, ELMClassifierCV):
        state["class_weights"] = [each.tolist() for each in model.label_coding_.class_weights]
    if isinstance(model, BaseELM):
        state["rows"] = asdict(model.history_.rows)
        if model.history_.is_stream and model.history_.moments is not None:
            state["sums"] = packed(model.history_.moments)
    if isinstance(model, BaseELMCV) and model.sums_ is not None:
        kept = {"nodes": model.sums_.nodes.tolist(), "row_weight": model.sums_.row_weight}
        state["sums"] = packed(model.sums_.moments) | kept
    if isinstance(model, BaseELM | BaseELMCV) and is_compact:
        state |= without_pruned(model)
    return state


def restore(model: Any, state: dict[str, Any], budget: Budget) -> Any:
    if "nodes" in state:
        state = state | with_pruned(state, budget)
        model._seeds = state["seeds"]
    for name in FIELDS[type(model)]:
        is_optional = name in _SINCE_FORMAT_2 or name in _SINCE_FORMAT_3
        setattr(model, name, state.get(name) if is_optional else state[name])
    if "feature_names_in_" in state:
        model.feature_names_in_ = state["feature_names_in_"]
    if isinstance(model, Classification):
        model.label_coding_ = LabelCoding.of_classes(state["classes"])
        if "class_weights" in state:
            factors = [*map(np.array, state["class_weights"])]
            model.label_coding_ = replace(model.label_coding_, class_weights=factors)
        model.classes_ = model.label_coding_.scikit_learn_classes
    sums = state.get("sums")
    if isinstance(model, BaseELM):
        rows = RowChecksum(**state["rows"])
        digest = LayerSettings.of(model).digest
        model.history_ = History(rows, digest, sums and unpacked(sums), sums is not None)
    if isinstance(model, BaseELMCV) and sums is not None:
        nodes = np.array(sums["nodes"], dtype=np.intp)
        model.sums_ = KeptSums(nodes, unpacked(sums), sums["row_weight"])
    return model
