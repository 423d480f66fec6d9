"""The decorators of kernels, and how they are compiled.

numba optimizes and assembles every function that a kernel calls, down to `np.empty`, and then does it again in each
caller. Here those are only parts: they are linked in as they are, and the kernel that Python calls is optimized once.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from coloseek_engine.kernels.cache import keep_compiled, turn_to_compile

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nopython": True, "nogil": True, "fastmath": True, "error_model": "numpy"}
_OPTIONS |= {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_MANGLED, _ENTRY = "_ZN", "_ZN7cpython"  # how the symbols of a Python function, and of its entry from Python, begin


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    dispatcher = _Kernel(function, targetoptions=_OPTIONS, pipeline_class=_WithEntry)
    keep_compiled(dispatcher)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A piece of a kernel's inner loop, pasted into its callers: a real call would count references to its arrays."""
    return cast(Function, _Part(function, targetoptions=_OPTIONS | {"forceinline": True}))


class _Part(CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """numba would compile it again for each constant that it is called with."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)


class _Kernel(CPUDispatcher):
    @cached_property
    def _as_part(self) -> Any:
        return _Part(self.py_func, targetoptions=_OPTIONS)

    @property
    def _numba_type_(self) -> Any:
        """What other kernels call."""
        return self._as_part._numba_type_

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, turn_to_compile(self.py_func):
            codegen = cast(Any, self.targetctx).codegen()
            usual, codegen._library_class = codegen._library_class, _Library
            try:
                return super().compile(signature)
            finally:  # a host's own functions are compiled as usual
                codegen._library_class = usual


class _WithEntry(Compiler):
    """Adds the entry from Python. As an option, it would make numba compile its own functions once with each value."""

    def define_pipelines(self) -> Any:
        self.state.flags.no_cpython_wrapper = False
        return super().define_pipelines()  # type: ignore[no-untyped-call]


class _Library(JITCodeLibrary):
    """The code of one function."""

    def serialize_using_object_code(self) -> Any:
        """A cached kernel is never linked into another, so in place of its bitcode it needs only its entry's name."""
        names = (function.name for function in self._final_module.functions if function.name.startswith(_ENTRY))
        outline = llvm.parse_assembly("".join(f'define void @"{name}"() {{ unreachable }}' for name in names))
        return self.name, "object", (self._get_compiled_object(), outline.as_bitcode())  # type: ignore[no-untyped-call]

    def _optimize_functions(self, module: Any) -> None:
        """numba would also set up passes for each declaration, and for the entry from Python."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not (function.is_declaration or function.name.startswith(_ENTRY)):
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        defined = [function for function in module.functions if not function.is_declaration]
        mangled = [function.name for function in defined if function.name.startswith(_MANGLED)]
        if not mangled or any(name.startswith(_ENTRY) for name in mangled):
            super()._optimize_final_module()  # type: ignore[no-untyped-call]
            return
        for function in defined:
            if function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        self._shared_module = module.clone()
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()  # which leaves no function to assemble
        passes.run(module, self._codegen._pass_builder())
