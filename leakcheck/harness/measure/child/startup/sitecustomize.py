"""Found through PYTHONPATH, so that the worker processes of a measured program are guarded as it is."""

import os
import sys
from importlib import import_module, machinery, util

_HERE = os.path.dirname(os.path.abspath(__file__))


def _load(spec: "machinery.ModuleSpec | None") -> None:
    if spec and spec.loader:
        sys.modules[spec.name] = module = util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
try:
    _load(util.spec_from_file_location("_leakcheck_child", os.path.join(os.path.dirname(_HERE), "__init__.py")))
    import_module("_leakcheck_child.installation").install()
except BaseException:
    # Python would only warn, and go on to run the program unguarded.
    sys.excepthook(*sys.exc_info())
    os._exit(1)
_load(machinery.PathFinder.find_spec("sitecustomize"))
