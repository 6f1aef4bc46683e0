"""Plain data that compares by identity, and that only the builder can amend."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn, dataclass_transform


@dataclass_transform(eq_default=False, frozen_default=True)
class Frozen:
    """Declared like a frozen dataclass, at a fraction of the cost of importing and making one."""

    fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        declared = [*cls.__annotations__, "_"]  # those after `_: KW_ONLY` are given by keyword
        cls.fields = (*cls.fields, *declared[: declared.index("_")])

    def __init__(self, *values: Any, **named: Any) -> None:
        named.update(zip(self.fields, values))  # noqa: B905 - a keyword would double its cost
        object.__setattr__(self, "__dict__", named)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"`{name}` of a {type(self).__name__} is frozen")
