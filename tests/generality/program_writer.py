"""What every family of generated programs needs: chance, indented text, and the imports for it."""

import contextlib
import itertools
import re

import program_parts as parts


class Writer:
    """A subclass writes its program's body in `study`."""

    def __init__(self, random):
        self.random = random
        self.definitions, self.body, self.depth = [], [], 0
        self.numbers = itertools.count(1)

    def chance(self, share):
        return self.random.randrange(100) >= 100 - share * 100

    def pick(self, *options):
        return self.random.choice(options)

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def write(self, *texts):
        self.body += ["    " * self.depth + line for text in texts for line in text.splitlines()]

    @contextlib.contextmanager
    def block(self, header):
        self.write(header)
        self.depth += 1
        yield
        self.depth -= 1

    @contextlib.contextmanager
    def definition(self, header):
        outer = self.body, self.depth
        self.body, self.depth = [], 0
        with self.block(header):
            yield
        self.definitions += self.body
        self.body, self.depth = outer

    def program(self):
        if self.chance(0.25):
            with self.definition("def main():"):
                self.study()
            self.write('if __name__ == "__main__":\n    main()')
        else:
            self.study()
        text = "\n".join([*self.definitions, *self.body, ""])
        words = set(re.findall(r"\w+", text))
        imports = [
            f"import {module} as {alias}" for module, alias in (("numpy", "np"), ("pandas", "pd")) if alias in words
        ]
        for module, names in parts.IMPORTS.items():
            if used := [name for name in names.split() if name in words]:
                imports.append(f"from {module} import {', '.join(used)}")
        return "\n".join([*imports, text])
