"""The only classes that a model file may hold, and the names that it knows them by.

Those names belong to the format. When a class moves or is renamed, only its place below changes.
"""

from pkgutil import resolve_name

import strucker

#: Private parts of fitted models. The kernels' own records are left out: compiled code trusts them.
PARTS = {
    "ColumnEncoder": "data.joint:ColumnEncoder",
    "ForeignKernel": "kernels.foreign:ForeignKernel",
    "FrameEncoder": "data.frames:FrameEncoder",
    "Frames": "data.frames:Frames",
    "GraphEncoder": "data.graphs:GraphEncoder",
    "Graphs": "data.graphs:Graphs",
    "Item": "data.batch:Item",
    "Joint": "data.joint:Joint",
    "JointEncoder": "data.joint:JointEncoder",
    "MatrixEncoder": "models.precomputed:MatrixEncoder",
    "MatrixRows": "models.precomputed:MatrixRows",
    "Mixture": "hmm.mixture:Mixture",
    "MoleculeEncoder": "data.descriptors:MoleculeEncoder",
    "ObjectEncoder": "kernels.foreign:ObjectEncoder",
    "Objects": "kernels.foreign:Objects",
    "OnDescriptors": "kernels.molecule:OnDescriptors",
    "Precomputed": "models.precomputed:Precomputed",
    "Profile": "hmm.striped:Profile",
    "SequenceEncoder": "data.sequences:SequenceEncoder",
    "Sequences": "data.sequences:Sequences",
    "VectorEncoder": "data.vectors:VectorEncoder",
    "Vectors": "data.vectors:Vectors",
    "Vocabulary": "data.labels:Vocabulary",
}
#: The scikit-learn classes whose public attributes are their whole state, by public module.
_SCIKIT_LEARN = {
    "sklearn.frozen": "FrozenEstimator",
    "sklearn.gaussian_process.kernels": (
        "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern PairwiseKernel Product RBF "
        "RationalQuadratic Sum WhiteKernel"
    ),
    "sklearn.mixture": "GaussianMixture",
    "sklearn.model_selection": "GroupKFold KFold LeaveOneOut StratifiedGroupKFold StratifiedKFold",
    "sklearn.pipeline": "Pipeline",
    "sklearn.preprocessing": "StandardScaler",
}
_PLACES = {
    **{f"strucker.{name}": f"strucker:{name}" for name in dir(strucker)},
    **{f"part.{name}": f"strucker.{place}" for name, place in PARTS.items()},
    **{f"{module}.{n}": f"{module}:{n}" for module, names in _SCIKIT_LEARN.items() for n in names.split()},
}


def class_named(name: str) -> type | None:
    found = resolve_name(_PLACES[name]) if name in _PLACES else None
    is_other_public_name = name.startswith("strucker.") and not hasattr(found, "get_params")
    return None if is_other_public_name else found


def name_of(cls: type) -> str | None:
    names = (name for name, place in _PLACES.items() if place.endswith(f":{cls.__name__}"))
    return next((name for name in names if class_named(name) is cls), None)
