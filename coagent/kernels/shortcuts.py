"""Halves the time that numba takes to compile kernels, by sparing it work that it would repeat.

These reach into numba, so they are taken only on the versions that they have been run on. Others compile as usual.
"""

# mypy: disable-error-code="no-untyped-call"

import gc
from typing import Any

import numba
from numba.core import codegen, compiler, types

NEWEST_TRIED = (0, 68)


class _Flags(compiler.Flags):
    """Type inference looks flags up in dictionaries all the time, and numba's own list every option to compare."""

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Flags) and vars(self) == vars(other)


class _Compiler(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.flags, collecting = _Flags(self.state.flags), gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class _Unbuilt(codegen.JITCodeLibrary):
    """Code that is only ever linked into its callers, which optimise it and make the machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _InnerCompiler(_Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _Unbuilt(self.state.targetctx.codegen(), func.__qualname__)
        result = super().compile_extra(func)
        result = result._replace(entry_point=[].clear)  # numba wants a distinct built-in, as the key to this code
        result.target_context.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


def quick_njit(function: Any, inner: bool, **options: Any) -> Any:
    """`numba.njit`, for a function that has no Python entry if it is `inner`."""
    options |= {"no_cpython_wrapper": inner, "no_cfunc_wrapper": True}
    if numba.version_info.short > NEWEST_TRIED or numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return numba.njit(**options)(function)
    dispatcher: Any = numba.njit(pipeline_class=_InnerCompiler if inner else _Compiler, **options)(function)
    template = dispatcher.get_call_template
    # Otherwise each constant argument, even a variable's first value, compiles the callee once more.
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return dispatcher
