"""`%load_ext leakcheck`: check the cells in the order in which they ran, and show each new finding once."""

import ast
import re
import shlex
import sys
from pathlib import Path
from traceback import walk_tb
from typing import Any

import click

from leakcheck import Finding, Location, check_cells
from leakcheck.report.full import render_block
from leakcheck.report.text import place, printable

# These rules report that something is missing, which the next cell may still supply.
_PREMATURE = frozenset({"LC002", "LC203", "LC301", "LC302", "LC303"})
_NOTEBOOK = "<cells>.ipynb"
_MEASURE = """Check the data, and measure what the leaks do.

The cells run so far are run again in another process, perhaps many times. The files that they write are discarded and
their connections refused, but this is not a sandbox. Your variables stay as they are."""

_watchers: dict[Any, "_Watcher"] = {}


def load_ipython_extension(shell: Any) -> None:
    unload_ipython_extension(shell)
    _watchers[shell] = watcher = _Watcher(shell)
    shell.events.register("post_run_cell", watcher.after_cell)
    shell.register_magic_function(watcher.magic, magic_name="leakcheck")


def unload_ipython_extension(shell: Any) -> None:
    if watcher := _watchers.pop(shell, None):
        shell.events.unregister("post_run_cell", watcher.after_cell)
        shell.magics_manager.magics["line"].pop("leakcheck", None)


class _Watcher:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        history = shell.history_manager
        failed = getattr(history, "exceptions", ())  # Recorded since IPython 9.
        self._cells = {count: cell for count, cell in enumerate(history.input_hist_raw) if count not in failed}
        self._shown: set[object] = set()

    def after_cell(self, result: Any) -> None:
        # Runs that leave no history are the front end's own, or the inside of a magic such as `%%capture`.
        if result is None or not result.info.store_history or result.execution_count is None:
            return
        try:
            self._cells[result.execution_count] = self._part_that_ran(result)
            for finding in self._findings():
                if finding.code not in _PREMATURE and self._is_new(_identity(finding)):
                    _show(finding)
        except KeyboardInterrupt:
            pass
        except Exception as error:
            if self._is_new(str(error)):
                print(f"leakcheck is not checking these cells: {printable(str(error))}", file=sys.stderr)

    def magic(self, line: str) -> None:
        """Show every finding in the cells run so far, or measure them. See `%leakcheck --help`."""
        from IPython.core.error import UsageError

        try:
            self._command().main(shlex.split(line), "%leakcheck", standalone_mode=False)
        except click.ClickException as error:
            raise UsageError(printable(error.format_message())) from None
        except ValueError as error:  # An unclosed quotation.
            raise UsageError(printable(str(error))) from None
        except click.Abort:
            raise KeyboardInterrupt from None

    def _command(self) -> click.Group:
        from leakcheck.cli.measure import command

        @click.group(invoke_without_command=True)
        @click.pass_context
        def group(context: click.Context) -> None:
            """Show every finding in the cells run so far, including those that a later cell could still clear."""
            if not context.invoked_subcommand:
                self._show_all()

        options = [each for each in command.params if isinstance(each, click.Option)]
        group.command("measure", params=options, help=_MEASURE)(self._measure)
        return group

    def _measure(self, /, **options: Any) -> None:
        from IPython.core.error import UsageError

        from leakcheck.cli.measure import measured
        from leakcheck.harness.measure.program import MeasureError

        # The cells run again from the folder in which they began.
        path = Path(self._shell.history_manager.dir_hist[0]).resolve() / _NOTEBOOK
        try:
            report = measured(path, cells=self._numbered_cells(), **options)
        except MeasureError as error:
            raise UsageError(_by_input_number(error.text)) from None
        print(_by_input_number(report) if options["output"] == "text" else report, end="")

    def _show_all(self) -> None:
        findings = {_identity(finding): finding for finding in self._findings()}
        for finding in findings.values():
            _show(finding)
        if not findings:
            print("No findings in the cells run so far.")

    def _findings(self) -> list[Finding]:
        return list(check_cells(self._numbered_cells()).findings)

    def _numbered_cells(self) -> list[str]:
        """Gaps are filled so that cell n is `In[n]`."""
        return [self._cells.get(count, "") for count in range(1, max(self._cells, default=0) + 1)]

    def _is_new(self, key: object) -> bool:
        new = key not in self._shown
        self._shown.add(key)
        return new

    def _part_that_ran(self, result: Any) -> str:
        """Of a cell that raised, the statements before the one that did."""
        cell: str = result.info.raw_cell
        if result.success:
            return cell
        frames = walk_tb(getattr(result.error_in_exec, "__traceback__", None))
        failed_line = next((line for frame, line in frames if frame.f_globals is self._shell.user_global_ns), None)
        if failed_line is None:
            return ""
        statements = ast.parse(self._shell.transform_cell(cell)).body
        finished = [end for statement in statements if (end := statement.end_lineno or 0) < failed_line]
        lines = cell.split("\n")
        blank = next(index for index, line in enumerate(lines) if line.strip())  # IPython does not count these.
        return "\n".join(lines[: blank + max(finished, default=0)])


def _identity(finding: Finding) -> object:
    """Running a cell again repeats its code under a new number."""
    location = finding.location
    return finding.code, location.path.name, location.lines, location.column


def _show(finding: Finding) -> None:
    print(render_block([finding], _place, colour=True), file=sys.stderr)


def _by_input_number(text: str) -> str:
    return re.sub(rf"[^\s(]*{re.escape(_NOTEBOOK)}:cell (\d+)", r"In[\1]", text).replace(_NOTEBOOK, "the notebook")


def _place(location: Location) -> str:
    if location.cell is None or location.path.exists():
        return place(location, Path.cwd())
    return f"In[{location.cell}]:{location.line}:{location.column}"
