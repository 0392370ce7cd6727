"""A frozen model as an ONNX graph in float64: tags in plant units in, the estimate out."""

import json
from functools import singledispatch
from typing import TYPE_CHECKING, Any

import numpy as np

from softcore import models
from softcore._arrays import Floats
from softcore._extras import require
from softcore.deploy.frozen import LEFT_BEHIND, Frozen, refusal
from softcore.deploy.linear import LINEAR

if TYPE_CHECKING:
    import onnx

# Old enough for the runtimes on plant machines.
_OPSET, _IR_VERSION = 13, 7


# Quoted, so that `inspect.signature` works without the extra.
def to_onnx(source: Any, *, grade: Any = None, with_bias: bool = False) -> "onnx.ModelProto":  # noqa: UP037
    """A fitted model, or a sensor's, as a graph from `tags` (rows, tags) to `estimate` (rows,).

    `grade` picks among a `PerGrade`'s models, and `with_bias` adds a sensor's present bias.
    """
    require("onnx", extra="onnx")
    from onnx import TensorProto, helper, numpy_helper

    frozen, graph = Frozen.of(source, grade=grade, with_bias=with_bias), _Graph()
    if isinstance(frozen.model, LINEAR) and np.any(getattr(frozen.model, "coef_lag_", 0)):
        raise refusal(
            frozen.model, "ONNX", "it reads earlier rows. Export its equation, or a .csv file."
        )
    estimate = graph("Add", _estimate(frozen.model, graph, "tags"), frozen.bias)
    nodes = [helper.make_node(op, inputs, [name], **rest) for name, op, inputs, rest in graph.nodes]
    outputs = np.shape(frozen.model.intercept_) if isinstance(frozen.model, LINEAR) else ()
    body = helper.make_graph(
        [*nodes, helper.make_node("Identity", [estimate], ["estimate"])],
        type(frozen.model).__name__,
        [helper.make_tensor_value_info("tags", TensorProto.DOUBLE, ["rows", len(frozen.tags)])],
        [helper.make_tensor_value_info("estimate", TensorProto.DOUBLE, ["rows", *outputs])],
        [numpy_helper.from_array(array, name) for name, array in graph.constants.items()],
    )
    model = helper.make_model(
        body,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="softcore",
        doc_string=LEFT_BEHIND,
    )
    helper.set_model_props(model, {"tags": json.dumps(frozen.tags), "target": frozen.target})
    return model


class _Graph:
    """A call adds a node and gives its output's name. An input that is no name is a constant."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, str, list[str], dict[str, Any]]] = []
        self.constants: dict[str, Any] = {}

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append((name := f"{op}_{len(self.nodes)}", op, names, attributes))
        return name

    def _constant(self, value: Any) -> str:
        self.constants[name := f"constant_{len(self.constants)}"] = np.asarray(value)
        return name

    def scaled(self, x: str, centre: Floats, weight: Floats) -> str:
        # onnxruntime folds a constant factor of one element into the MatMul after it, in float32.
        # As a matrix of its own, the weight of a lone tag keeps its digits.
        if len(weight) == 1:
            return self("MatMul", self("Sub", x, centre), weight[None])
        return self("Mul", self("Sub", x, centre), weight)

    def affine(self, x: str, weights: Floats, offset: Any) -> str:
        return self("Add", self("MatMul", x, weights), offset)

    def kernel(self, z: str, centres: Floats, sigma: float, mix: float, degree: int) -> str:
        """mix·(z·c/d + 1)^degree + (1 − mix)·exp(−‖z − c‖²/2σ²), shape (rows, centres)."""
        width = centres.shape[1]
        squares = self("ReduceSum", self("Mul", z, z), np.array([1], np.int64), keepdims=1)
        distances = self("Add", self.affine(z, -2 * centres.T, (centres**2).sum(axis=1)), squares)
        gaussian = self("Exp", self("Div", distances, -2.0 * sigma**2))
        if not mix:
            return gaussian
        polynomial = self("Pow", self.affine(z, centres.T / width, 1.0), float(degree))
        return self("Add", self("Mul", polynomial, float(mix)), self("Mul", gaussian, 1.0 - mix))


@singledispatch
def _estimate(model: Any, graph: _Graph, x: str) -> str:
    raise refusal(
        model,
        "ONNX",
        "only PLS, KernelOLS, LSSVR, GaussianProcess and the networks can. Run it with softcore "
        "run, or fit one of those, as with --model kernel-ols.",
    )


@_estimate.register
def _linear(
    model: models.PLS | models.DynamicPLS | models.MovingWindowPLS, graph: _Graph, x: str
) -> str:
    return graph.affine(x, model.coef_.T, model.intercept_)


@_estimate.register
def _expansion(model: models.KernelOLS | models.LSSVR, graph: _Graph, x: str) -> str:
    if (limits := model._range()) is not None:
        x = graph("Min", graph("Max", x, limits[0]), limits[1])
    # Tags of weight 0 are no part of z; where all are, z is one column of zeros.
    used = np.flatnonzero(model.input_weight_) if model.input_weight_.any() else np.array([0])
    z = graph("Gather", graph.scaled(x, model.input_mean_, model.input_weight_), used, axis=1)
    terms = graph.kernel(z, model.centres_, *model._kernel())
    return graph.affine(terms, model.dual_coef_, model.intercept_)


@_estimate.register
def _gp_mean(model: models.GaussianProcess, graph: _Graph, x: str) -> str:
    gp = model.posterior_
    terms = graph.kernel(graph.scaled(x, gp["centre"], gp["weight"]), gp["rows"], 1.0, 0.0, 1)
    return graph.affine(terms, gp["amplitude"] * gp["alpha"][: len(gp["rows"])], gp["level"])


@_estimate.register
def _networks(model: models.LMNetwork | models.BaggedNetworks, graph: _Graph, x: str) -> str:
    """The members side by side are one wide network, with the fusion in its output weights."""
    inputs, fusion = len(model.x_mean_), getattr(model, "weights_", np.ones(1))
    first, second = np.split(model.networks_, [model.hidden_ * (inputs + 1)], axis=1)
    first, second = first.reshape(-1, inputs + 1), second * fusion[:, None]
    z = graph.scaled(x, model.x_mean_, model.x_weight_)
    units = graph("Tanh", graph.affine(z, first[:, :-1].T, first[:, -1]))
    return graph.affine(units, second[:, :-1].ravel(), second[:, -1].sum())


@_estimate.register
def _networks_on_components(model: models.KPCABagging, graph: _Graph, x: str) -> str:
    kpca = model.kpca_
    z = graph.scaled(x, kpca.x_mean_, kpca.x_weight_)
    terms = graph.kernel(z, kpca.centres_, kpca.sigma_, kpca.mix_, kpca.degree_)
    return _networks(model, graph, graph.affine(terms, kpca.weights_.T, -kpca.offsets_))
