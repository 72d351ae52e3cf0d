"""The names that pages show for data sets and methods."""

import re

_CAPITALISED = (
    "abalone", "housing", "concrete", "mg", "mpg", "space", "bodyfat", "pima", "sonar", "german",
    "penguins", "births", "insurance", "loans", "wages", "protein", "diamonds", "meats",
)  # fmt: skip
# A reader's method may not take one of these names, in any experiment.
RESERVED = {
    "australian": "Australian",
    "ionosphere": "Ionosphere",
    "balance": "Balance",
    "colon": "colon",
    "dlbcl": "DLBCL",
    "orl": "ORL",
    **{name: name.capitalize() for name in _CAPITALISED},
    "redwine": "RedWine",
    "whitewine": "WhiteWine",
    "breast_cancer": "Breast-cancer",
    "mnist": "MNIST",
    "usps": "USPS",
    "alexnet": "AlexNet",
    "vgg16": "VGG-16",
    "resnet18": "ResNet-18",
    "resnet50": "ResNet-50",
    "bp": "BP",
    "svm": "SVM",
    "elm": "ELM",
    "l0.5": "ℓ½",
    "l1": "ℓ1",
    "l2": "ℓ2",
    "l2-l1": "ℓ2-ℓ1",
    "l2-l0.5": "ℓ2-ℓ½",
    "printed": "Algorithm 1",
    "printed-stable": "Algorithm 1, stable step",
    "l2-full": "ℓ2, all nodes",
    "fixed-point": "fixed-point",
    "svr": "SVR",
    "rf": "RF",
    "gbr": "GBR",
    "dtr": "DTR",
    "c-lssvem-grid": "C-LSSVEM, random",
    "c-lssvem-validated": "C-LSSVEM, validated",
    "c-lssvem-normalised": "C-LSSVEM, normalised",
    "c-lssvem-uncoupled": "C-LSSVEM, uncoupled",
    "c-lssvem-mended": "C-LSSVEM, printed updates",
    "lssvm-single": "best single LS-SVM",
    "lssvm-average": "plain average",
    "c-lssvem-cv": "CV ensemble",
    "elm-cv": "CV ELM",
    "elm-random": "ELM, random",
    "elm-sampled": "ELM, sampled",
    "elm-trained": "ELM, trained",
    "mlp-relu": "MLP, ReLU",
    "mlp-tanh": "MLP, tanh",
    "small-trees": "boosted trees",
    "ridge-elm": "ridge ELM",
    "rr": "RR",
    "svr-raw": "SVR, unscaled",
    "xgboost": "XGBoost",
    "catboost": "CatBoost",
    "release-0.2.0": "release 0.2.0",
    "lightgbm": "LightGBM",
    "xrfm": "xRFM",
    "adaboost": "AdaBoost",
    "knora-e": "KNORA-E",
    "ola": "OLA",
    "vote": "simple vote",
    "quadratic": "quadratic-form vote",
    "c-lssvem": "C-LSSVEM",
    "c-lssvem-default": "C-LSSVEM, default bank",
}
# Readers' programs already call their methods "MCP" or "lasso", so these must stay free.
LABELS = RESERVED | {
    "linear-cv": "ours",
    "linear-cv-frame": "ours, from a data frame",
    "half-path": "ℓ2-ℓ½, our solver",
    "half-iteration": "ℓ2-ℓ½, the iteration",
    "lasso": "lasso",
    "mcp": "MCP",
    "abess": "abess",
    "logistic-lasso": "logistic lasso",
    "ridge-all": "ridge on all genes",
    "tissues": "Tissues",
    "nci60": "NCI60",
    "kernel-elm": "kernel ELM",
    "catboost-stopped": "CatBoost, stopped early",
    "c-lssvem-cv-groups": "CV ensemble, told the groups",
}

# For a reader who has not yet met the abbreviations.
SPELT_OUT = {
    "elm": "the unpenalised ELM",
    "svm": "the SVM",
    "l0.5": "ℓ½ alone",
    "l2": "ℓ2 alone",
    "rr": "ridge regression",
    "rf": "a random forest",
    "svr": "a tuned SVM",
    "gbr": "gradient boosting",
    "dtr": "a single tree",
    "lssvm-single": "its best kernel",
    "c-lssvem-uncoupled": "itself uncoupled",
    "parRF_caret": "the published forest",
    "svm_C": "the published SVM",
    "elm_kernel_matlab": "the published kernel ELM",
    "elm_matlab": "the published ELM",
}


def spelt_out(name: str) -> str:
    return SPELT_OUT.get(name) or label(name)


def label(name: str) -> str:
    """For Markdown. A name that is not ours is the reader's text, and must not become markup."""
    return LABELS.get(name) or as_text(name)


def plot_label(name: str) -> str:
    """For matplotlib, which reads the text between dollar signs as mathematics."""
    return LABELS.get(name) or name.replace("$", r"\$")


def as_text(text: str) -> str:
    """As character references, which neither Markdown nor a table's bars can act on."""
    escaped = re.sub(r"[^\w .,'()+/=-]|_", lambda found: f"&#{ord(found[0])};", text)
    # MathJax would still pair up dollar signs, unless each is in an element of its own.
    return re.sub("&#(36|92);", r"<span>\g<0></span>", escaped)
