"""The models that a command or a fleet can ask for by name. Importing this loads no numerics."""

from typing import Any, NamedTuple


class Method(NamedTuple):
    model: str  # a class in softcore.models
    title: str
    parameters: dict[str, Any]
    published: bool = True  # and so fitted once per grade, where there are grades


DEFAULT = "drift-blend"
METHODS = {
    DEFAULT: Method("DriftBlend", "Blend of drifting Gaussian processes", {}, published=False),
    "drift-gp": Method("DriftGP", "Drifting Gaussian process", {}, published=False),
    "moving-window-pls": Method("MovingWindowPLS", "Moving-window dynamic PLS", {}),
    "static-window-pls": Method("MovingWindowPLS", "Moving-window PLS", {"delays": 0}),
    "dynamic-pls": Method("DynamicPLS", "Dynamic PLS", {}),
    "local-pls": Method("LocalPLS", "Locally weighted PLS", {}),
    "pls": Method("PLS", "Partial least squares", {}),
    "kernel-ols": Method("KernelOLS", "Mixed-kernel orthogonal least squares", {}),
    "gaussian-ols": Method("KernelOLS", "Gaussian orthogonal least squares", {"mix": 0}),
    "lssvr": Method("LSSVR", "Least-squares support vector regression", {}),
    "dynamic-gpr": Method("DynamicGPR", "Dynamic Gaussian process regression", {}),
    "gaussian-process": Method("GaussianProcess", "Gaussian process", {}),
    "kpca-bagging": Method("KPCABagging", "Kernel PCA with bagged networks", {}),
    "bagged-networks": Method("BaggedNetworks", "Bagged networks", {}),
    "lm-network": Method("LMNetwork", "One neural network", {}),
}


def title_of(model: Any) -> str:
    """A model's name in words."""
    kind = type(model).__name__
    if kind == "PerGrade":
        return f"{title_of(model.fallback_)}, per grade"
    matches = [
        method
        for method in METHODS.values()
        if method.model == kind
        and all(
            repr(getattr(model, name, None)) == repr(v) for name, v in method.parameters.items()
        )
    ]
    return max(matches, key=lambda method: len(method.parameters)).title if matches else kind
