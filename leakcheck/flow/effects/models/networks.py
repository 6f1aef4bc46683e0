"""Neural networks: weights that accumulate training, shared layers, and hand-written training loops."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import Closure, Estimator, Layer, Partial, Weights
from leakcheck.flow.domain.tables import by_hand, leading_input
from leakcheck.flow.domain.values import INERT, NONE, Arguments, Items, OneOf, Value, flattened
from leakcheck.flow.effects import handoffs, saved_models
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import fitting
from leakcheck.flow.effects.tables import masks
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import HELD, as_data, unknown_result
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import truth
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Figure, Fit, Prediction, Residual, Score
from leakcheck.record.losses import losses_in
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, events, has, learned, raw, without_raw
from leakcheck.record.rows import ONE_ROW, Rows, Source, overlaps, separating_cut, union

_NETWORK = ("network", "layer", "estimator")


@effect("network", "Makes a model whose training accumulates.", "trainable", "weightless runs_by_call")
@effect("layer", "Makes weights that networks can share.", "trainable", "weightless")
def _network(call: Invocation) -> Value:
    network = fitting.construct(call)
    network.parts = []
    if call.flag("weightless") and not call.run.knowledge.knows(f"{call.entry.module}.{call.name}"):
        # One for each class.
        return call.run.remember(("network", call.name), lambda: _trainable_network(call, network))
    return _trainable_network(call, network)


def _trainable_network(call: Invocation, network: Estimator) -> Estimator:
    amend(network.model, is_network=True)
    own = [] if call.flag("weightless") else [Weights(network.at)]
    for weights in own:
        weights.frozen = truth(call.given("trainable") or Items([NONE])) is False
    network.weights = list(dict.fromkeys([*own, *fitting.weights_in(call.arguments.values())]))
    return network


def layers_of(network: Estimator) -> Marks:
    return frozenset(Layer(weights.at, weights, network) for weights in network.weights)


def _network_called(call: Invocation) -> Estimator:
    assert type(call.receiver) is Estimator
    return call.receiver


@effect("as_network", "Shows that an unknown object is a network.", "data:0", "library switches_mode")
def _as_network(call: Invocation) -> Value:
    """Something unknown that is compiled, or whose parameters go to an optimiser."""
    run, given = call.run, call.data()
    whole = given
    while whole.owner:
        whole = whole.owner[0]
    if len(call.arguments.positional) > 1 and call.flag("switches_mode"):
        return unknown_result(run, call.arguments, run.lose("unknown_call", call.name, is_harmless=True))
    if len(call.arguments.keywords) > 1 and call.flag("switches_mode"):
        owner = "".join(f"{loss.subject}." for loss in losses_in(NO_MARKS, given.rows)[:1])
        return run.libraries.call_unknown(run, owner + call.name, call.arguments)
    saved_models.identify(run, whole)
    network = fitting.unknown_estimator(run, whole)
    if network.role == "unknown":
        if type(whole) is Table and (source := whole.rows.regions[0].source).at and not whole.rows.sides():
            run.record.losses.append(saved_models.untraced(run, whole, source.at, "unknown_model", source.name))
        network.role, network.library = "network", str(call.constant("library"))
        amend(network.model, is_network=True)
        network.weights = [Weights(network.at)]
    return given if call.flag("switches_mode") else INERT


@effect("layers", "A network's layers.", "", "", _NETWORK)
def _layers(call: Invocation) -> Value:
    return Items([_network_called(call)], exact=False)


@effect("tensor", "A network's symbolic input or output.", "", "", _NETWORK)
def _tensor(call: Invocation) -> Value:
    return Rowless(layers_of(_network_called(call)))


@effect("trainable", "The switch that freezes weights.", "data:0", "", _NETWORK)
def _trainable(call: Invocation) -> Value:
    given = call.given("data")
    if given is not None:
        for weights in _network_called(call).weights:
            weights.frozen = truth(given) is not True
    return Rowless()


@effect("adapt", "Fits a preprocessing layer.", "data:0:data", "", _NETWORK)
def _adapt(call: Invocation) -> Value:
    """A preprocessing layer learns from rows, and applies that wherever it is used."""
    layer, data = _network_called(call), call.data()
    if data.rows:
        step = call.run.learn("transformer", layer.name, data, data.rows)
        for weights in layer.weights:
            weights.learned, weights.frozen = frozenset({Origin(None, step=step)}), True
    return NONE


def forward(run: Interpreter, network: Estimator, arguments: Arguments) -> Value:
    tables = [as_data(run, value) for value in arguments.values()]
    if not any(table.rows for table in tables):
        part = next((table.part for table in tables if table.part), None)
        if part is None or run.has_graph or has(arguments.marks(), Layer):
            return Rowless(without_raw(arguments.marks()) | layers_of(network))
        # Its rows were lost, but not which part they are.
        lost = run.remember(part, partial(run.unknown, "lost_rows", HELD))
        tables = [lost.adding(without_raw(arguments.marks()), part=part)]
    if len(tables) > 1 and not network.history() and (loss := scoring.measure(run, arguments.values(), strict=True)):
        return loss  # a loss, written as a module
    data = leading_input(tables)
    data.part = data.part or assumptions.part_of_caller(run)
    if network.role == "layer" and fitting.learned_by_layers(network):
        return data.widened(fitting.learned_by_layers(network))
    predicted = fitting.predict(run, network, data)
    prediction = run.record.predictions[-1]
    run.forwards[prediction] = network, data
    amend(prediction, fits=prediction.fits or _shadowed(run, network))
    # Networks in a chain are trained and judged together.
    chained = frozenset(events(data.marks(), Prediction))
    if data.rows and data.rows.is_kind("unknown") and not (data.grain or data.part or run.loops):
        # It may be symbolic.
        return predicted.adding(chained.union(layers_of(network), events(arguments.marks(), Layer)))
    return predicted.adding(chained)


def _shadowed(run: Interpreter, network: Estimator) -> tuple[Fit, ...]:
    """A twin that is never trained, but is run between another's epochs, is a moving average of that one."""
    alike = (fit for fit in run.record.fits[-3:] if fit.model.name == network.model.name and fit.model.is_network)
    running = [fit for fit in alike if any(loop.active and loop.began > network.at.serial for loop in fit.at.loops)]
    return tuple(running[-1:])


@effect("backward", "Takes a gradient step on a loss.", "data:0", "by")
def _backward(call: Invocation) -> Value:
    if type(by := call.given("by")) is Table and by.rows.is_kind("loaded"):
        return by.widened()  # a gradient by the rows explains or attacks the network
    take_gradient(call.run, call.data(), call.arguments.marks())
    return _update(call) if call.receiver else NONE


def take_gradient(run: Interpreter, given: Data, marks: Marks) -> None:
    """A gradient step trains every network that the loss came from, on the rows that the loss covers."""
    scores = [*events(marks, Score), *(residual.score for residual in events(marks, Residual))]
    losses = {score.prediction: score for score in scores}
    if not (scores or has(marks, Prediction, Figure)) and run.loops:
        marks = frozenset(_since(run.record.predictions, run.loops[-1].began))  # the loss was lost, and came from these
    covered = {figure.prediction: figure for figure in events(scoring.figures(run, marks, given), Figure)}
    place = {field: getattr(run, field) for field in ("scope", "node", "caller", "arms", "loops")}

    def train(network: Estimator, data: Data, target: Data, rows: Rows) -> None:
        with run.meanwhile(**place):
            fitting.descend(run, network, data, target, rows)

    gradients: list[Callable[[], None]] = []
    for prediction in dict.fromkeys([*losses, *covered]):
        if prediction in run.forwards and not prediction.trains:
            amend(prediction, trains=True)
            network, data = run.forwards[prediction]
            loss = losses.get(prediction) or covered[prediction]
            features = data.derive(form="array", part=loss.part or data.part).widened()
            labels = Rowless(loss.labels if type(loss) is Score else NO_MARKS, "array")
            rows = union([each.rows for each in scores if each.prediction is prediction] or [loss.rows], run.now())
            gradients.append(partial(train, network, features, labels, rows))
    run.gradients = gradients or run.gradients
    if not (losses or covered):
        run.record.losses.append(run.lose("no_rows", ""))


def _since(predictions: list[Prediction], serial: int) -> Iterator[Prediction]:
    return itertools.takewhile(lambda each: each.at.serial > serial, reversed(predictions))


@effect("update", "Applies the last gradient.")
def _update(call: Invocation) -> Value:
    """An optimiser's step. Without one, a gradient only explains or attacks the network."""
    for closure in (each for each in call.arguments.values() if isinstance(each, Closure | Partial)):
        call.apply(closure)  # it takes the gradient
    apply_gradients(call.run)
    return NONE


def step_by(run: Interpreter, arguments: Arguments) -> None:
    """Something unknown that is handed an optimiser takes a step, on the last gradient or on a loss."""
    losses = [value for value in arguments.positional[:1] if type(value) is Rowless and has(value.marks(), Score)]
    if losses and not run.gradients:
        take_gradient(run, losses[0], losses[0].marks())
    apply_gradients(run)


def run_by_unknown(run: Interpreter, arguments: Arguments) -> Data | None:
    """Whatever is handed a network between its epochs, with rows that it is not trained on, runs it on them."""
    given = [each for each in map(fitting.network_of, arguments.values()) if each and each.model.is_network]
    tables = [each for each in arguments.values() if type(each) is Table and not has(each.marks(), Prediction)]
    fits = given[0].history() if len(given) == 1 and tables else ()
    if not fits or set(run.loops).isdisjoint(fits[-1].at.loops):
        return None
    is_apart = not any(overlaps(fits[-1].rows, each.rows) for each in tables)
    return as_data(run, forward(run, given[0], Arguments.of(*tables))) if is_apart else None


def _wrapped(run: Interpreter) -> dict[Source, Value]:
    return run.remember("wrapped networks", dict)


def note_wrapper(run: Interpreter, made: Data, arguments: Arguments) -> None:
    """What an unknown call makes of one network, such as its moving average, may stand for it."""
    given = [value for value in arguments.values() if (each := fitting.network_of(value)) and each.model.is_network]
    if len(given) == 1 and type(made) is Unknown:
        _wrapped(run)[made.rows.regions[0].source] = given[0]


def run_by_wrapper(run: Interpreter, wrapper: Value, method: str, arguments: Arguments) -> Value | None:
    network = _wrapped(run).get(wrapper.rows.regions[0].source) if type(wrapper) is Unknown else None
    if network is None or sum(type(value) is Table for value in arguments.values()) != 1:
        return None  # With labels too it may be an attack or a loss.
    return run_by_unknown(run, arguments.after(network)) if method else run.call(network, arguments)


def is_handed_training(arguments: Arguments) -> bool:
    """Whether a call is given both a network and data to train it on."""
    if not any(network and network.model.is_network for network in map(fitting.network_of, arguments.values())):
        return False
    return any(type(leaf) is Table and leaf.rows.is_kind("loaded") for leaf in flattened(Items(arguments.values())))


def apply_gradients(run: Interpreter) -> None:
    gradients, run.gradients = run.gradients, []
    for train in gradients:
        train()


@effect("initialise", "Draws a layer's weights anew.")
def _initialise(call: Invocation) -> Value:
    for weights in fitting.weights_in(call.arguments.values()):
        weights.restored = True
    return Rowless()


@effect("restore", "Loads weights.", "data:0:filepath", "", _NETWORK)
def _restore(call: Invocation) -> Value:
    return restore(call.run, _network_called(call), call.given("data"))


def restore(run: Interpreter, network: Estimator, given: Value | None) -> Estimator:
    given = given.options[0] if type(given) is OneOf else given  # The same network, wrapped in either way.
    if isinstance(given, Data) and (each := given.current()) and each.loop is not ONE_ROW.loop:
        amend(each.loop, units=frozenset())  # The files that the loop reads are checkpoints, and hold no rows.
    saved = fitting.network_of(given) or fitting.network_of(handoffs.saved(run, handoffs.path_of(run, given)))
    alike = [fit for fit in run.record.fits if given and fit.model.name == network.model.name and not fit.at.linked]
    if given and not (saved or alike or network.history()):
        saved = saved_models.trained_elsewhere(run, given, network.model.name)
    choices = events(given.marks() if given else NO_MARKS, Choice)
    if saved:
        choices += events(saved.own, Choice)
    elif network.checkpoint:
        choices.append(network.checkpoint)
    network.own |= frozenset(choices)
    if saved and network.weights and saved.weights == network.weights and saved.fits != network.fits:
        return network  # weights that were never copied have moved along with the training
    # Weights from a path that cannot be worked out are taken to be those that such a network was last trained to.
    latest = (saved.history() if saved else network.history() or tuple(alike))[-1:]
    if given and not latest:
        run.record.losses.append(saved_models.untraced(run, given, run.now(), "unknown_weights", network.model.name))
    network.fits = latest
    for weights in network.weights:
        weights.fits, weights.restored = latest, True
    return network


@effect("forward", "Runs a network on rows.", "data:0", "", _NETWORK)
def _forward(call: Invocation) -> Value:
    given = call.arguments.values()[1:] if call.entry.places("data") == (1,) else [call.subject()]
    return forward(call.run, _network_called(call), Arguments.of(*given))


def looked_up(run: Interpreter, embeddings: Data, key: Value) -> Value | None:
    """A network's vectors for the users or items of some rows are its output for those rows."""
    key = key.items[0] if type(key) is Items and key.kind == "tuple" and key.items else key
    if type(key) is Table and (listed := key.rows.regions[0].source.parent) and key.part and not key.marks():
        key = key.adding(by_hand(), rows=listed)  # the distinct users of some rows
    if (
        type(key) is not Table
        or key.condition
        or not (raw(key.marks()) or key.current())
        or masks.purpose_of_index(key)
    ):
        return None
    marks = embeddings.marks()
    networks = [layer.network for layer in events(marks, Layer)] if not has(marks, Prediction) else []
    is_other_file = embeddings.rows and set(embeddings.rows.sources()).isdisjoint(key.rows.sources())
    is_other_part = embeddings.rows and separating_cut(embeddings.rows, key.rows) and not is_other_file
    if is_other_part or (is_other_file and any(source.purpose for source in key.rows.sources())):
        passes = [each for each in events(marks, Prediction) if each in run.forwards]
        networks += [run.forwards[each][0] for each in passes]
        key = key.adding(NO_MARKS.union(*[learned(each.inputs) for each in passes]))
    networks.sort(key=lambda network: bool(network.history()))
    return forward(run, networks[-1], Arguments.of(key)) if networks else None
