"""Rewrites that remove leaks. Nothing here writes a file."""

from leakcheck.fixes.fixing import Fixed, fix_document, fix_module

__all__ = ["Fixed", "fix_document", "fix_module"]
