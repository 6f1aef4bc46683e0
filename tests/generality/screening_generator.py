"""Small programs that build labels, rank genes and deal folds by hand, on a matrix that lies either way."""

import program_parts
import screening_parts as parts
from program_writer import Writer


class ScreeningWriter(Writer):
    def study(self):
        self.layout, source = self.pick(*parts.SOURCES)
        is_named = self.layout == parts.TURNED_FRAME and self.chance(0.2)
        self.labels = parts.FROM_COLUMN_NAMES if is_named else self.pick(*parts.LABELS)
        lines = [f"X = {source}", self.labels.lines]
        self.write(*(lines if is_named or self.chance(0.7) else reversed(lines)))
        self.maybe_turn()
        if self.chance(0.3):
            self.write(f"X = {self.fitting(parts.PREPARATIONS).lines.format(**self.layout.words('X'))}")
            self.maybe_turn()
        self.pick(self.by_position, self.by_position, self.by_position, self.by_position, self.by_library)()

    def fitting(self, options):
        return self.pick(*(each for each in options if self.layout in each.takes))

    def maybe_turn(self):
        if self.layout.is_transposed and self.chance(0.2):
            self.turn()

    def turn(self):
        if self.layout.is_transposed:
            self.write(self.pick("X = X.T", "X = X.transpose()"))
            self.layout = self.layout._replace(is_transposed=False)

    # Filters.

    def screen(self, X, y):
        """Bind `top` from these samples. Returns the indexer that a frame takes it with."""
        rankings, choices = self.pick((parts.TESTS, parts.BY_TEST), *[(parts.MERITS, parts.BY_MERIT)] * 2)
        ranking, choice = self.fitting(rankings), self.fitting(choices)
        if self.chance(0.75):
            self.rank(ranking, choice, X, y)
        else:
            helper = self.name("choose")
            with self.definition(f"def {helper}(table, classes):"):
                self.rank(ranking, choice, "table", "classes")
                self.write("return top")
            self.write(f"top = {helper}({X}, {y})")
        return choice.indexer

    def rank(self, ranking, choice, X, y):
        case, control, numbers = (each.format(y=y) for each in self.labels[1:])
        if "{case" in ranking.lines and self.chance(0.25):
            style = self.pick("{}", "np.where({})[0]") if "{cases}" in ranking.lines else "{}"
            self.write(f"first, second = {style.format(case)}, {style.format(control)}")
            case, control = "first", "second"
        groups = {"cases": self.layout.samples(X, case), "controls": self.layout.samples(X, control)}
        words = self.layout.words(X) | groups | {"y": y, "case": case, "control": control, "numbers": numbers}
        self.write(ranking.lines.format(**words), choice.lines.format(**words))

    def narrow(self, indexer, *tables):
        self.write(*(f"{table} = {self.layout.genes(table, 'top', indexer)}" for table in tables))

    def screen_to_look(self):
        self.screen("X", "y")
        self.write("print(top)")

    # Evaluations.

    def model(self):
        return self.pick(*program_parts.MODELS, "KNeighborsClassifier(3)")

    def by_library(self):
        style, model = self.pick("before", "before", "before", "look", "pipeline", "split"), self.model()
        if style == "before":
            self.narrow(self.screen("X", "y"), "X")
        elif style == "look":
            self.screen_to_look()
        elif style == "pipeline":
            model = f"make_pipeline(SelectKBest(k=2), {model})"
        if style == "split" or self.chance(0.25):
            return self.hold_out(model, screens=style == "split")
        self.maybe_turn()
        X, cv = self.layout.for_model("X"), self.pick("5", "StratifiedKFold(3, shuffle=True, random_state=0)")
        templates = program_parts.CROSS_VALIDATIONS[1:]
        return self.write(self.pick(*templates).format(model=model, X=X, y="y", cv=cv))

    def hold_out(self, model, screens):
        self.turn()
        self.write("X_fit, X_out, y_fit, y_out = train_test_split(X, y, stratify=y, random_state=0)")
        if screens:
            self.narrow(self.screen(*self.pick(("X_fit", "y_fit"), ("X_fit", "y_fit"), ("X", "y"))), "X_fit", "X_out")
        self.write(f"print({model}.fit(X_fit, y_fit).score(X_out, y_out))")

    def by_position(self):
        place = self.pick(*["inside"] * 6, "before", "before", "kept for later", "on all inside", "look", "nowhere")
        indexer = self.screen("X", "y") if place in ("before", "kept for later") else None
        if place == "before":
            self.narrow(indexer, "X")
            self.maybe_turn()
        folds = self.pick(*self.pick(*[parts.BY_HAND] * 5, parts.BY_LIBRARY, parts.HOLD_OUTS))
        is_loop = folds.lines.endswith(":")
        before, score, after = self.pick(*parts.SCORES if is_loop else parts.SCORES[:2])
        self.write(self.pick("n = len(y)", f"n = X.shape[{int(self.layout.is_transposed)}]", "n = 30"), before)
        self.write(folds.lines.format(**self.layout.words("X")))
        self.depth += is_loop
        self.deal(folds)
        if place in ("inside", "on all inside"):
            indexer = self.screen(*(("X_fit", "y_fit") if place == "inside" else ("X", "y")))
        if indexer and place != "before":
            self.narrow(indexer, "X_fit", "X_out")
        X, y = ("X", "y") if place in ("before", "nowhere") and self.chance(0.15) else ("X_fit", "y_fit")
        self.write(f"model = {self.model()}.fit({self.layout.for_model(X)}, {y})")
        self.write(score.format(X=self.layout.for_model("X_out"), y="y_out", out=folds.out))
        self.depth -= is_loop
        self.write(after)
        if place == "look":
            self.screen_to_look()

    def deal(self, folds):
        layout, kept, out = self.layout, folds.kept, folds.out
        self.write(folds.inside)
        if kept:
            self.write(f"X_fit, y_fit = {layout.samples('X', kept)}, y[{kept}]")
        else:
            gone, axis = out.strip("[]"), int(layout.is_transposed)
            names = "X.columns" if axis else "X.index"
            rest = f"X.drop({names}[{gone}], axis={axis})" if layout.is_frame else f"np.delete(X, {gone}, axis={axis})"
            self.write(f"X_fit, y_fit = {rest}, np.delete(y, {gone})")
        self.write(f"X_out, y_out = {layout.samples('X', out)}, y[{out}]")
