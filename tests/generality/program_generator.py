"""Small programs that load rows, prepare them, split them and score a model, in any order and any style."""

import itertools
import re
from random import Random
from typing import NamedTuple

import program_parts as parts
from program_parts import ARRAY, BY_NAME, FRAME, JOINED, NAMED
from program_writer import Writer
from screening_generator import ScreeningWriter

_WITH_LABEL = [recipe for recipe in parts.RECIPES if JOINED in recipe.takes]


class Rows(NamedTuple):
    """The variables that hold some rows. While the label is still a column of `X`, `y` is not bound."""

    X: str
    y: str


def generate(random: Random, family: str | None = None) -> str:
    return FAMILIES[family or random.choice(["records", "records", "screening"])](random).program()


class _RecordsWriter(Writer):
    def __init__(self, random):
        super().__init__(random)
        self.form = ARRAY
        self.has_resampled = False
        self.began_as_frame = True
        self.has_telling_names = self.chance(0.5)

    def rows(self, purpose):
        number = next(self.numbers)
        return Rows(f"X_{purpose}", f"y_{purpose}") if self.has_telling_names else Rows(f"p{number}", f"q{number}")

    def fill(self, template, rows, **names):
        return template.format(X=rows.X, y=f'{rows.X}["label"]' if self.form == JOINED else rows.y, **names)

    def variables(self, *row_sets):
        return [rows[:1] if self.form == JOINED else rows for rows in row_sets]

    def study(self):
        if self.chance(0.12):
            return self.two_files()
        whole = self.load()
        for _ in range(self.pick(0, 1, 1, 2)):
            self.prepare([whole], None)
        if self.chance(0.12):
            self.resample(whole)
        if self.chance(0.6):
            self.separate(whole)
        return self.pick(self.hold_out, self.hold_out, self.hold_out, self.fold_loop, self.cross_validate)(whole)

    # Sources.

    def load(self):
        whole = Rows("X", "y")
        source = self.pick(
            'X = pd.read_csv("data.csv")',
            'X = pd.read_csv("data.csv")',
            'X = pd.read_parquet("data.parquet")',
            'X = np.load("X.npy")\ny = np.load("y.npy")',
            'table = np.loadtxt("data.txt")\nX, y = table[:, :-1], table[:, -1]',
            "X, y = make_classification()",
        )
        self.write(source)
        self.began_as_frame = "pd." in source
        self.form = JOINED if self.began_as_frame else ARRAY
        return whole

    def two_files(self):
        train, test, self.form = self.rows("train"), self.rows("test"), JOINED
        self.write(f'{train.X} = pd.read_csv("train.csv")', f'{test.X} = pd.read_csv("test.csv")')
        both, style = self.rows("all"), self.pick("apart", "apart", "length", "keys", "flag")
        if style == "keys":
            self.write(f'{both.X} = pd.concat([{train.X}, {test.X}], keys=["old", "new"])')
            self.in_any_style(self.pick(*_WITH_LABEL), both, [both])
            self.write(f'{train.X}, {test.X} = {both.X}.loc["old"], {both.X}.loc["new"]')
        elif style == "flag":
            self.write(f'{train.X}["known"] = 1', f'{test.X}["known"] = 0')
            self.write(f"{both.X} = pd.concat([{train.X}, {test.X}], ignore_index=True)")
            self.in_any_style(self.pick(*(each for each in _WITH_LABEL if each.column)), both, [both])
            for rows, flag in ((train, 1), (test, 0)):
                self.write(f'{rows.X} = {both.X}[{both.X}["known"] == {flag}].drop(columns="known")')
        elif style == "length":
            self.write(f"n = len({train.X})", f"{both.X} = pd.concat([{train.X}, {test.X}], ignore_index=True)")
            self.prepare([both], None)
            self.take(both, train, test, ":n", "n:")
        self.train_and_score(None, train, test)

    def separate(self, *row_sets):
        if self.form != JOINED:
            return
        style = self.pick(
            '{1} = {0}.pop("label")',
            '{1} = {0}["label"]\n{0} = {0}.drop(columns="label")',
            '{0}, {1} = {0}.drop("label", axis=1), {0}.label',
        )
        self.write(*(style.format(*rows) for rows in row_sets))
        self.form = NAMED
        if self.chance(0.15):
            style = self.pick("{0}, {1} = {0}.values, {1}.values", "{0}, {1} = {0}.to_numpy(), np.array({1})")
            self.write(*(style.format(*rows) for rows in row_sets))
            self.form = ARRAY

    # Steps.

    def prepare(self, row_sets, whole):
        """Apply one recipe to each set of rows. Returns `whole` if that still has the same columns as they do."""
        if self.form == JOINED and self.chance(0.4):
            self.separate(*row_sets)
            whole = None
        recipe = self.pick(*(each for each in parts.RECIPES if self.form in each.takes))
        teacher = self.teacher(recipe, row_sets, whole)
        if self.chance(0.1):
            self.look_only(recipe, teacher or row_sets[0], row_sets[0])
            return whole
        self.in_any_style(recipe, teacher, row_sets)
        if recipe.column and self.chance(0.2):
            self.drop(recipe.column, row_sets)
            return None
        if recipe.gives and self.form != ARRAY:
            self.form = recipe.gives
        return whole if recipe.keeps_columns else None

    def teacher(self, recipe, row_sets, whole):
        """The rows that the recipe learns from, or None for each set to learn from itself."""
        choice = self.pick("first", "first", "first", "whole", "stacked", "own") if len(row_sets) > 1 else "first"
        if choice == "whole" and whole:
            return whole
        if choice == "stacked" and recipe.learn:
            stacked = Rows(self.name("stack"), self.name("labels"))
            for target, *pieces in zip(*self.variables(stacked, *row_sets), strict=True):
                listed = f"[{', '.join(pieces)}]"
                is_array = self.form == ARRAY
                self.write(f"{target} = np.concatenate({listed})" if is_array else f"{target} = pd.concat({listed})")
            return stacked
        picks_by_name = recipe.gives == FRAME and not recipe.keeps_columns
        return None if choice == "own" and not picks_by_name else row_sets[0]

    def state(self, owner=""):
        return {"s": owner + self.name("state"), "t": owner + self.name("aid")}

    def assign(self, recipe, rows, template, **state):
        target = f"{rows.X}[{recipe.column}]" if recipe.column else rows.X
        value = self.fill(template, rows, **state)
        is_in_place = template.startswith("{X}.fillna(") and self.chance(0.4)
        self.write(f"{value[:-1]}, inplace=True)" if is_in_place else f"{target} = {value}")

    def in_any_style(self, recipe, teacher, row_sets):
        self.pick(self.inline, self.inline, self.in_helper, self.in_class, self.in_loop)(recipe, teacher, row_sets)

    def inline(self, recipe, teacher, row_sets):
        state = self.state()
        if recipe.at_once and (teacher is None or row_sets == [teacher]) and self.chance(0.6):
            for rows in row_sets:
                self.assign(recipe, rows, recipe.at_once)
            return
        for place, rows in enumerate(row_sets):
            learn, apply = recipe.learn if teacher is None or not place else "", recipe.apply
            if "\n{s}.fit(" in learn and teacher in (None, rows) and self.chance(0.7):
                learn, fit = learn.split("\n")
                learn, apply = "" if place else learn, fit.replace(".fit(", ".fit_transform(")
            self.write(self.fill(learn, teacher or rows, **state))
            self.assign(recipe, rows, apply, **state)

    def in_helper(self, recipe, teacher, row_sets):
        helper = self.name("prepare")
        for group in [row_sets] if teacher else [[rows] for rows in row_sets]:
            given = [*group, *([teacher] if teacher and teacher not in group else [])]
            inner = {rows: Rows(f"part{place}", f"answers{place}") for place, rows in enumerate(given)}
            is_in_place = bool(recipe.column)
            if group[0] == row_sets[0]:
                with self.definition(f"def {helper}({self.listed(*inner.values())}):"):
                    self.inline(recipe, inner.get(teacher), [inner[rows] for rows in group])
                    self.write("" if is_in_place else f"return {', '.join(inner[rows].X for rows in group)}")
            targets = "" if is_in_place else f"{', '.join(rows.X for rows in group)} = "
            self.write(f"{targets}{helper}({self.listed(*given)})")

    def listed(self, *row_sets):
        return ", ".join(itertools.chain(*self.variables(*row_sets)))

    def in_class(self, recipe, teacher, row_sets):
        kind, instance, state, inner = (
            self.name("Step"),
            self.name("step"),
            self.state("self."),
            Rows("part", "answers"),
        )
        learn, apply = self.pick(("fit", "transform"), ("study", "convert"))
        with self.definition(f"class {kind}:"):
            with self.block(f"def {learn}(self, {self.listed(inner)}):"):
                self.write(self.fill(recipe.learn, inner, **state), "return self")
            with self.block(f"def {apply}(self, part):"):
                self.write("part = part.copy()" if recipe.column else "")
                self.assign(recipe, inner, recipe.apply, **state)
                self.write("return part")
        for place, rows in enumerate(row_sets):
            if teacher is None or not place:
                self.write(f"{instance} = {kind}().{learn}({self.listed(teacher or rows)})")
            self.write(f"{rows.X} = {instance}.{apply}({rows.X})")

    def in_loop(self, recipe, teacher, row_sets):
        if teacher is None or len(row_sets) == 1:
            return self.inline(recipe, teacher, row_sets)
        state, each, names = self.state(), Rows("each", ""), ", ".join(rows.X for rows in row_sets)
        self.write(self.fill(recipe.learn, teacher, **state))
        if not recipe.column:
            return self.write(f"{names} = [{self.fill(recipe.apply, each, **state)} for each in ({names})]")
        with self.block(f"for each in [{names}]:"):
            return self.assign(recipe, each, recipe.apply, **state)

    def look_only(self, recipe, teacher, rows):
        state, view = self.state(), Rows(self.name("view"), rows.y)
        self.write(self.fill(recipe.learn, teacher, **state), f"{view.X} = {rows.X}.copy()")
        self.assign(recipe, view, recipe.apply, **state)
        self.write(self.pick(f"print({view.X})", ""))

    def drop(self, column, row_sets):
        style = self.pick("{0} = {0}.drop(columns={1})", "{0}.drop({1}, axis=1, inplace=True)")
        self.write(*(style.format(rows.X, column) for rows in row_sets))
        if column != '"extra"':
            # Other recipes need these columns, so they are made anew from one that no recipe changes.
            names = re.findall(r'"\w"', column)
            self.write(*(f'{rows.X}[{name}] = {rows.X}["c"] * 2' for rows in row_sets for name in names))

    def resample(self, rows):
        if self.has_resampled:
            return  # Balanced classes would leave a second sampler nothing to do.
        self.has_resampled = True
        if self.form == JOINED and self.chance(0.5):
            rare = f'{rows.X}[{rows.X}["label"] == 1]'
            self.write(f"more = resample({rare}, n_samples=32, random_state=0)")
            self.write(f'{rows.X} = pd.concat([{rows.X}[{rows.X}["label"] == 0], more], ignore_index=True)')
            self.write(f"{rows.X} = {rows.X}.sample(frac=1, random_state=0)")
            return
        self.separate(rows)
        sampler = self.pick(*parts.SAMPLERS)
        self.write(f"{rows.X}, {rows.y} = {sampler}.fit_resample({rows.X}, {rows.y})")
        if "Under" in sampler:  # It sorts by class, which would leave a slice with one class to train on.
            self.write(f"{rows.X}, {rows.y} = shuffle({rows.X}, {rows.y}, random_state=0)")
        if "SMOTE" in sampler and self.form == NAMED:
            self.form = FRAME

    # Splits.

    def take(self, whole, train, test, kept, out, by_position=True):
        indexer = ".iloc" if by_position and self.form != ARRAY else ""
        for source, first, second in zip(*self.variables(whole, train, test), strict=True):
            # Labels stay a Series when a step turns the features into an array.
            if self.form == ARRAY and source == whole.y and self.began_as_frame:
                source = f"np.asarray({source})"
            self.write(f"{first}, {second} = {source}{indexer}[{kept}], {source}{indexer}[{out}]")

    def split_at_random(self, whole, train, test, options):
        targets = itertools.chain(*zip(*self.variables(train, test), strict=True))
        targets, options = ", ".join(targets), self.fill(options, whole)
        call = f"train_test_split({self.listed(whole)}, {options})"
        style = self.pick("plain", "plain", "plain", "plain", "helper", "dictionary", "one by one")
        if style == "helper":
            helper = self.name("divide")
            with self.definition(f"def {helper}({self.listed(whole)}):"):
                self.write(f"return {call}")
            self.write(f"{targets} = {helper}({self.listed(whole)})")
        elif style == "dictionary":
            keys = [f'"k{place}"' for place in range(targets.count(",") + 1)]
            self.write(f"pieces = dict(zip([{', '.join(keys)}], {call}))")
            self.write(f"{targets} = {', '.join(f'pieces[{key}]' for key in keys)}")
        elif style == "one by one":
            for source, first, second in zip(*self.variables(whole, train, test), strict=True):
                self.write(f"{first}, {second} = train_test_split({source}, {options})")
        else:
            self.write(f"{targets} = {call}")

    def hold_out(self, whole):
        train, test = self.rows("train"), self.rows("test")
        style = self.pick("library", "library", "library", "position", "position", "mask", "sample", "twice", "three")
        if style in ("position", "mask"):
            if self.chance(0.2):
                self.write(f"{self.listed(whole)} = shuffle({self.listed(whole)}, random_state=0)")
            masks = parts.MASKS + (parts.CUT_OFFS if self.form in BY_NAME else ())
            first, kept, out = (
                self.fill(text, whole) for text in self.pick(*masks if style == "mask" else parts.POSITIONS)
            )
            self.write(first)
            self.take(whole, train, test, kept, out, style == "position")
        elif style == "sample" and self.form != ARRAY:
            self.write(f"{train.X} = X.sample(frac=0.7, random_state=0)", f"{test.X} = X.drop({train.X}.index)")
            if self.form != JOINED:
                self.write(f"{train.y}, {test.y} = y.loc[{train.X}.index], y.loc[{test.X}.index]")
        elif style == "twice":
            self.split_at_random(whole, train, Rows("_", "_"), "random_state=0")
            self.split_at_random(whole, Rows("_", "_"), test, f"random_state={self.pick(0, 1)}")
        else:
            options = ("random_state=0", "test_size=0.3, random_state=1, stratify={y}", "shuffle=False")
            self.split_at_random(whole, train, test, self.pick(*options))
        if style != "three":
            return self.train_and_score(whole, train, test)
        whole = self.prepare([train, test], whole)
        inner, validation = self.rows("fit"), self.rows("val")
        self.split_at_random(train, inner, validation, "random_state=0, stratify={y}")
        return self.train_and_score(whole, inner, validation, test)

    def fold_loop(self, whole):
        train, test = self.rows("train"), self.rows("test")
        folds = self.fill(self.pick(*parts.SPLITTERS) + ".split({X}, {y})", whole)
        if self.form in BY_NAME and self.chance(0.2):
            folds = self.fill('GroupKFold(2).split({X}, {y}, groups={X}["year"])', whole)
        style = self.pick(
            "for kept, out in {}:", "for fold, (kept, out) in enumerate({}):", "for kept, out in list({}):", ""
        )
        if style and self.chance(0.2):
            with self.definition(f"def each_fold({self.listed(whole)}):"), self.block(style.format(folds)):
                self.take(whole, train, test, "kept", "out")
                self.write(f"yield {self.listed(train, test)}")
            with self.block(f"for {self.listed(train, test)} in each_fold({self.listed(whole)}):"):
                return self.train_and_score(whole, train, test, is_fold=True)
        self.write("" if style else "folds = np.arange(len(X)) % 2")
        with self.block(style.format(folds) or "for fold in range(2):"):
            picks = ("kept", "out") if style else ("folds != fold", "folds == fold")
            self.take(whole, train, test, *picks, by_position=bool(style))
            return self.train_and_score(whole, train, test, is_fold=True)

    def cross_validate(self, rows):
        self.separate(rows)
        self.write(f"model = {self.model()[0]}")
        if self.chance(0.15):
            self.write(self.fill("model.fit({X}, {y})", rows))
        cv = self.pick("2", *parts.SPLITTERS)
        self.write(self.fill(self.pick(*parts.CROSS_VALIDATIONS), rows, model="model", cv=cv))

    # Models.

    def model(self):
        """An expression for a model, and a grid of settings for it."""
        made = self.pick(*parts.MODELS)
        setting, values = parts.MODELS[made]
        if self.chance(0.25):
            samplers = () if self.has_resampled else parts.SAMPLERS[:1]
            step = self.pick(*parts.TRANSFORMERS, *parts.SELECTORS, *samplers)
            made, setting = f'Pipeline([("step", {step}), ("last", {made})])', f"last__{setting}"
        return made, f'{{"{setting}": {values}}}'

    def train_and_score(self, whole, train, *held_out, is_fold=False):
        steps = self.pick(0, 1, 1, 2)
        for _ in range(steps):
            whole = self.prepare([train, *held_out], whole)
        if self.form == JOINED:
            self.separate(train, *held_out, *([whole] if whole and not is_fold else []))
            whole = None if is_fold else whole
        is_resampled = self.chance(0.08)
        if is_resampled:
            self.resample(train)
        if not is_fold and self.chance(0.1):
            self.cross_validate(train)
        fitted = whole if whole and not steps and self.chance(0.3) else train
        scored = list(held_out)
        if fitted == train and not is_resampled:
            scored = self.pick(*[scored] * 10, [train, *scored], [train, *scored], [train])
        made, grid = self.model()
        if not is_fold and scored != [train] and self.chance(0.08):
            made = f"GridSearchCV({made}, {grid}, cv=2)"
        self.fit_and_score(made, fitted, scored)
        if whole and not is_fold and self.chance(0.15):
            self.write(self.fill("final = GaussianNB().fit({X}, {y})", whole))

    def fit_and_score(self, made, fitted, scored):
        def body(model, fitted, scored):
            self.write(self.fill("{model}.fit({X}, {y})", fitted, model=model))
            self.write(*(self.fill(self.pick(*parts.SCORES), rows, model=model) for rows in scored))

        style = self.pick("inline", "inline", "inline", "helper", "class", "loop")
        inner = [Rows(f"part{place}", f"answers{place}") for place in range(len(scored) + 1)]
        if style == "helper":
            with self.definition(f"def evaluate(estimator, {self.listed(*inner)}):"):
                body("estimator", inner[0], inner[1:])
            self.write(f"evaluate({made}, {self.listed(fitted, *scored)})")
        elif style == "class":
            with self.definition("class Study:"):
                with self.block("def __init__(self, estimator, part, answers):"):
                    self.write("self.estimator, self.part, self.answers = estimator, part, answers")
                with self.block(f"def run(self, {self.listed(*inner[1:])}):"):
                    body("self.estimator", Rows("self.part", "self.answers"), inner[1:])
            self.write(f"Study({made}, {self.listed(fitted)}).run({self.listed(*scored)})")
        elif style == "loop":
            with self.block(f'for title, model in {{"first": {made}, "second": GaussianNB()}}.items():'):
                body("model", fitted, scored)
        else:
            self.write(f"model = {made}")
            body("model", fitted, scored)


FAMILIES = {"records": _RecordsWriter, "screening": ScreeningWriter}
