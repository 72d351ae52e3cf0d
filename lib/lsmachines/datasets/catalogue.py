"""What each named data set is, where it comes from and on what terms."""

from dataclasses import dataclass

UCI_TERMS = "CC BY 4.0, the usual terms of the UCI repository; not confirmed at the source."
NO_TERMS = "Widely redistributed for research; its licence is not confirmed."
GITHUB = "https://raw.githubusercontent.com"
UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
ZIP_CODES = (
    f"{GITHUB}/dgkim5360/the-elements-of-statistical-learning-notebooks/"
    "004d7fc15711986d76dcccbed203ad1a74c06c62/data/zipcode"
)


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[-1]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A shipped set has the SHA-256 of its uncompressed text; any other has `downloads`.

    A set that was once shipped keeps that SHA-256, so that its stored trials stay valid.
    """

    shape: tuple[int, int]
    summary: str
    credit: str
    terms: str
    is_classification: bool
    sha256: str = ""
    downloads: tuple[Download, ...] = ()
    warning: str = ""

    @property
    def checksum(self) -> str:
        """Identifies the data without reading it."""
        return self.sha256 or "+".join(download.sha256 for download in self.downloads)


CATALOGUE = {
    "ionosphere": Entry(
        shape=(351, 34),
        summary="Radar returns from the ionosphere, good or bad, in their original order.",
        credit="Sigillito, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=True,
        sha256="6a7d004f3a54294154faee1fb6983c22d7aecc2b5b27945f93e4bad2b4b6e10b",
    ),
    "balance": Entry(
        shape=(625, 4),
        summary="A balance scale tips left, tips right or stays level.",
        credit="Siegler, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=True,
        sha256="29982992857a257b9e599574091935b19eb78a45c789d711fb0843baf8e9b78e",
    ),
    "sonar": Entry(
        shape=(208, 60),
        summary="Sonar echoes from a metal cylinder or a rock.",
        credit="Gorman and Sejnowski, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=True,
        sha256="84f7ee9194623d0ad0cd49ceece3a35406fa7fad85a05c70bd7f884f22b269cc",
    ),
    "pima": Entry(
        shape=(768, 8),
        summary="Diabetes among Pima women. Zeros that stand for missing values are kept.",
        credit="US National Institute of Diabetes and Digestive and Kidney Diseases",
        terms="Withdrawn by its owner. Use it only to replicate published results.",
        is_classification=True,
        sha256="d579e2243fd8bff59098eafc42ac88c80c1e90785d9f53f9285732c3d3d5e591",
        downloads=(
            Download(
                f"{GITHUB}/jbrownlee/Datasets/"
                "d20fcb6402ae34e653d4513b00f39257bb37ed7f/pima-indians-diabetes.csv",
                "6bfe5d0f379d17a0e0819b996407e3c09bf80febd4287f2ed212190dfff154af",
            ),
        ),
        warning=(
            "The Pima data set has been withdrawn at the request of its owner, the US National "
            "Institute of Diabetes and Digestive and Kidney Diseases. It is offered only to "
            "replicate published results: do not pass it on, or use it for new work."
        ),
    ),
    "breast_cancer": Entry(
        shape=(683, 9),
        summary="Wisconsin breast cytology, without the sample ID and 16 incomplete rows.",
        credit="Wolberg, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=True,
        sha256="2d23fc373cf6829eb9e0301b65c5e027736e6aa51d0ed7fe7c6c608588abf3b2",
    ),
    "german": Entry(
        shape=(1000, 24),
        summary="German credit risk, in its numeric coding.",
        credit="Hofmann, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=True,
        sha256="140136dbf7331f0f455269ad1bb2850efd125e2445b0930b1e2767f6e9e08d2c",
    ),
    "colon": Entry(
        shape=(62, 2000),
        summary="Raw intensities of 2,000 genes in normal and tumour colon tissue.",
        credit="Alon et al. 1999",
        terms=NO_TERMS,
        is_classification=True,
        sha256="3ba70a8dc60215a90573123c2b8475502cc07d5754953ee096a0199d1a2d366c",
    ),
    "abalone": Entry(
        shape=(4177, 8),
        summary="The rings of an abalone. Sex is coded male 1, female 2, infant 3.",
        credit="Nash et al., UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=False,
        sha256="a55eb256c43632803d0fd755b4de5b830732ee68d0d8938a0137bfbdca96964d",
    ),
    "redwine": Entry(
        shape=(1599, 11),
        summary="Tasters' scores of red vinho verde.",
        credit="Cortez et al. 2009, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=False,
        sha256="f7461bdf87937848907243b819977587c9f340636fcd5c436ac6fba5a3e07a95",
    ),
    "whitewine": Entry(
        shape=(4898, 11),
        summary="Tasters' scores of white vinho verde.",
        credit="Cortez et al. 2009, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=False,
        sha256="81c25bde36c78c3cd5f119b905f78d8d0c7a3959bf5bbaa322dc59a0a537cce3",
    ),
    "concrete": Entry(
        shape=(1030, 8),
        summary="The compressive strength of concrete.",
        credit="Yeh, UCI Machine Learning Repository",
        terms=UCI_TERMS,
        is_classification=False,
        sha256="b126aeb04a9cefa2b2ee27a0f3ab6c19da43dd1f3b13a7a82d8410c465527403",
    ),
    "housing": Entry(
        shape=(506, 13),
        summary="Boston house prices. Column B is derived from race: use only to replicate.",
        credit="Harrison and Rubinfeld 1978",
        terms=NO_TERMS,
        is_classification=False,
        sha256="79ac716620024011b03c0c44d2bf99069b8173649181926d9109c25475a3804c",
    ),
    "mpg": Entry(
        shape=(392, 7),
        summary="The fuel economy of cars, without their names.",
        credit="StatLib, Carnegie Mellon University",
        terms=UCI_TERMS,
        is_classification=False,
        sha256="512ed2cc3759a09c412ab04e6f2e4275c8e36b2c06839834031ea008bd650100",
    ),
    "bodyfat": Entry(
        shape=(252, 14),
        summary="Body fat by Siri's equation. The density column nearly determines it.",
        credit="Penrose, Nelson and Fisher 1985",
        terms="Free to distribute, for non-commercial use only.",
        is_classification=False,
        sha256="08654b75fd7a347daafebd583f0acdb14b4546fc3e07cddbe363617b3158cafc",
    ),
    "mnist": Entry(
        shape=(5000, 784),
        summary="500 handwritten images of each digit, 28 × 28, sorted by label.",
        credit="LeCun and Cortes",
        terms="CC BY-SA 3.0, as its redistributors report.",
        is_classification=True,
        sha256="05f1f82dafef99cfb87b4c8a2f26b01be411287b85b653470258169db6ba11d1",
    ),
    "australian": Entry(
        shape=(690, 14),
        summary="Credit card applications, approved or refused.",
        credit="Quinlan, UCI Machine Learning Repository (Statlog)",
        terms="CC BY 4.0.",
        is_classification=True,
        downloads=(
            Download(
                f"{UCI}/statlog/australian/australian.dat",
                "3abe5af151afa50b999a9ba21cbc884e80d80a4050b716cf88b34a2e6ecb731c",
            ),
        ),
    ),
    "dlbcl": Entry(
        shape=(77, 7129),
        summary="7,129 genes in diffuse large B-cell and follicular lymphoma.",
        credit="Shipp et al. 2002",
        terms=NO_TERMS,
        is_classification=True,
        downloads=(
            Download(
                f"{GITHUB}/ramhiser/datamicroarray/"
                "16e4ed85f04a8e34e665aae954e542b8d35d69a2/data/shipp-DLBCL/DLBCL.csv.bz2",
                "8938ee88a1ce84da11d63b6b94815238949ffd13740a8879299d64ea4e5cc962",
            ),
        ),
    ),
    "mg": Entry(
        shape=(1385, 6),
        summary="The next value of a Mackey–Glass series.",
        credit="The LIBSVM collection",
        terms=NO_TERMS,
        is_classification=False,
        downloads=(
            Download(
                f"{GITHUB}/luyaoqi/Complex-data-statistical-methods/"
                "1792339e9f8750d7179ccfc97fc1832daa928226/data/mg.csv",
                "2fca910dd54c09d9e876927aaa69a3fad8827adb258da9315fd8a4989f2ba81b",
            ),
        ),
    ),
    "space": Entry(
        shape=(3107, 6),
        summary="Turnout by county in the 1980 US presidential election.",
        credit="Pace and Barry 1997",
        terms=NO_TERMS,
        is_classification=False,
        downloads=(
            Download(
                f"{GITHUB}/JusciAvelino/imbalancedRegression/"
                "6b8a5ccebd2621f1e9ef622f873e5b41a76c3a39/data/space_ga.csv",
                "d703423c8462bfac52fc8408d45376095b7ede096172462c1be43bd35642bbfa",
            ),
        ),
    ),
    "orl": Entry(
        shape=(400, 10304),
        summary="Ten photographs of each of 40 people, 112 × 92, row by row.",
        credit="Olivetti Research Laboratory; Samaria and Harter 1994",
        terms="Give credit to Olivetti Research Laboratory.",
        is_classification=True,
        downloads=(
            Download(
                "https://www.cl.cam.ac.uk/Research/DTG/attarchive/pub/data/att_faces.zip",
                "509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec",
            ),
        ),
    ),
    "usps": Entry(
        shape=(9298, 256),
        summary="Handwritten digits from US mail, 16 × 16: the training file, then the test file.",
        credit="Hull 1994",
        terms=NO_TERMS,
        is_classification=True,
        downloads=(
            Download(
                f"{ZIP_CODES}/zip.train.gz",
                "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
            ),
            Download(
                f"{ZIP_CODES}/zip.test.gz",
                "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
            ),
        ),
    ),
}
